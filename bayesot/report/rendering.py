"""The templates, in which every value is escaped."""

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

_ENVIRONMENT = Environment(
    loader=PackageLoader("bayesot.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render(template: str, **values: object) -> Markup:
    """Fill in a file of the ``templates`` folder."""
    return Markup(_ENVIRONMENT.get_template(template).render(values))
