import zlib
from functools import cache

from django import template
from django.templatetags.static import static
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString

from retrieval.imaging import Box, scale
from retrieval.models import Image
from retrieval.services.files.renditions import RENDITIONS

register = template.Library()


@register.simple_tag
@cache
def icon(name: str) -> SafeString:
    sprite = static("icons.svg")
    return format_html(
        '<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', sprite, name
    )


@register.filter
def picture_url(image: Image, rendition: str = "thumbnail") -> str:
    # Another site on the same port has the same ids; the hash keeps their cached pictures apart.
    name = RENDITIONS[rendition].file_name(image.reading)
    return f"{reverse('image-rendition', args=[image.pk, rendition])}?{zlib.crc32(name.encode()):x}"


@register.filter
def length_in_units(metres: float) -> str:
    return scale.in_units(metres)


@register.inclusion_tag("partials/scale_bar.html")
def scale_bar(pixel_size: float | None, box: Box) -> dict[str, object]:
    """To lay over a picture of a box, fitted as the picture is."""
    bar = scale.scale_bar(pixel_size, box.width) if pixel_size else None
    unit = max(box[2:]) / 100
    length = bar and round(bar.pixels / unit, 2)
    return {"bar": bar, "length": length, "width": box.width / unit, "height": box.height / unit}
