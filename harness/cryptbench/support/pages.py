"""The templates of the offline pages. Whatever a user or a student wrote stays text in them."""

import jinja2


def templates(package: str) -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader(package),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def render(package: str, template: str, **values: object) -> bytes:
    return templates(package).get_template(template).render(values).encode(errors="replace")
