"""A layer's colours, as QGIS stores them."""

from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

from PIL import ImageColor

from retrieval.maps.legends import MapClass


def style(field: str, classes: dict[int, MapClass]) -> str:
    """QML that fills each polygon by the class number in a field."""
    root = Element("qgis", version="3.22.0", styleCategories="Symbology")
    renderer = SubElement(root, "renderer-v2", type="categorizedSymbol", attr=field)
    categories, symbols = SubElement(renderer, "categories"), SubElement(renderer, "symbols")
    for number, kind in classes.items():
        key = str(number)
        SubElement(categories, "category", value=key, symbol=key, label=kind.name, render="true")
        symbol = SubElement(symbols, "symbol", type="fill", name=key, alpha="1")
        layer = SubElement(symbol, "layer", {"class": "SimpleFill"})
        options = SubElement(layer, "Option", type="Map")
        colour = ",".join(map(str, (*ImageColor.getrgb(kind.colour), 255)))
        for name, value in (("color", colour), ("style", "solid"), ("outline_style", "no")):
            SubElement(options, "Option", type="QString", name=name, value=value)
    return tostring(root, "unicode")


def style_table(layer: str, classes: dict[int, MapClass]) -> dict[str, list[Any]]:
    """The columns of a GeoPackage's `layer_styles`, from which QGIS takes a layer's default."""
    row = {
        "f_table_catalog": "",
        "f_table_schema": "",
        "f_table_name": layer,
        "f_geometry_column": "geom",
        "styleName": layer,
        "styleQML": style("class_number", classes),
        "styleSLD": "",
        "useAsDefault": True,
        "description": "",
        "owner": "",
        "ui": "",
        "update_time": "",
    }
    return {name: [value] for name, value in row.items()}
