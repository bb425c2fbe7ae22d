from django import template
from django.templatetags.static import static
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString

from retrieval.models import Image

register = template.Library()


@register.simple_tag
def icon(name: str) -> SafeString:
    sprite = static("icons.svg")
    return format_html(
        '<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', sprite, name
    )


@register.filter
def picture_url(image: Image, rendition: str = "thumbnail") -> str:
    # Another site on the same port has the same ids; the hash keeps their cached pictures apart.
    return f"{reverse('image-rendition', args=[image.pk, rendition])}?{image.original.sha256[:12]}"
