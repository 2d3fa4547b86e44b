"""The course's offline pages. Whatever a student wrote stays text in them."""

import jinja2


def render(template: str, **values: object) -> bytes:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("cryptbench.course"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template(template).render(values).encode(errors="replace")
