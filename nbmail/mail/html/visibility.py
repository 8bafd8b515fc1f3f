"""Find the elements whose text a mail client would not display.

Spam hides innocent words to mislead filters. Text counts as hidden only if it is illegible in both a light
desktop viewport and a dark phone viewport. If styling would exceed a limit, no text counts as hidden.
"""

import re
from collections import defaultdict
from collections.abc import ItemsView, Iterator
from functools import cache

from turbohtml import Doctype, Document, Element, Node

from nbmail.mail import limits
from nbmail.mail.html.computed_style import ComputedStyle, can_hide_text, compute_style
from nbmail.mail.html.css_properties import BODY_COLOR, Declaration, DeclarationBlock, parse_declarations
from nbmail.mail.html.stylesheet import DESKTOP_VIEWPORT, PHONE_VIEWPORT, StyleRule, parse_stylesheet

# A step is one test of a simple selector against one element, which takes about 5 ns.
MAX_STEP_COUNT = 200_000_000
MAX_STEPS_PER_CHARACTER = 1000
_STEPS_PER_DECLARATION = 100  # for each element that it applies to
_STEPS_PER_VAR_DECLARATION = 5000
_ATTRIBUTE_CHARACTERS_PER_STEP = 16

_SIMPLE_SELECTOR = re.compile(r"\[[^\]]*+\]?|[\w-]++|\*")
_COMBINATOR = re.compile(r"[\s>+~(]|:(?:dir|lang|disabled|enabled|read-|default)")  # or an implicit one
_HEX_DIGITS = re.compile(r"[0-9a-fA-F]{6}")
_COLOR_ATTRIBUTE = re.compile(r"#?\w{1,30}|rgb\([\d\s,]{5,30}\)")
_BACKGROUND_SELECTOR = ":is(body, table, tbody, thead, tfoot, tr, td, th, caption, marquee)"
# The default rules that cannot hide text by themselves, as (selector, CSS).
_DEFAULT_RULES = (
    ("a[href]", "color:#00e"),
    ("button, select, textarea", "color:buttontext;font-size:medium"),
    ("font[size]", "font-size:medium"),
    ("img", "display:inline"),  # so that an image does not share the style of the surrounding text
    (f"[background]{_BACKGROUND_SELECTOR}", "background-image:url(image)"),
)
_QUIRKS_MODE_RULE = ("table", f"font-size:medium;color:{BODY_COLOR}")
# The attributes that set a color, as (selector, attribute, property).
_COLOR_HINTS = (
    ("font", "color", "color"),
    ("body", "text", "color"),
    (_BACKGROUND_SELECTOR, "bgcolor", "background-color"),
)

type _Match = tuple[DeclarationBlock, list[Element]]  # a block, and the elements it applies to


def find_hidden_elements(document: Document, source_length: int) -> dict[Node, ComputedStyle]:
    """Return the elements of `document` that are illegible in every viewport, with their styles.

    `source_length`, the character count of the HTML source, sets the step budget of selector matching.
    """
    css = "\n".join(map(_get_stylesheet_text, document.select("style")))
    if len(css) > limits.MAX_STYLESHEET_LENGTH:
        return {}
    rules = parse_stylesheet(css)
    selected = _match_rules(document, rules, min(MAX_STEP_COUNT, MAX_STEPS_PER_CHARACTER * source_length))
    if selected is None:
        return {}
    rules = [rule for rule in rules if selected[rule.selector]]
    hints = list(_iter_hint_matches(document))
    inline = [(parse_declarations(css), group) for css, group in _group_by_attribute(document, "*", "style")]
    desktop_matches, phone_matches = (
        [(rule.block, selected[rule.selector]) for rule in rules if viewport in rule.viewports]
        for viewport in (DESKTOP_VIEWPORT, PHONE_VIEWPORT)
    )
    if not can_hide_text([block for block, _ in (*hints, *desktop_matches, *inline)]):
        return {}
    defaults = [*_iter_default_matches(document), *hints]
    hidden = _find_illegible_elements(document, [*defaults, *desktop_matches, *inline])
    if not hidden or phone_matches == desktop_matches:
        return hidden
    phone_hidden = _find_illegible_elements(document, [*defaults, *phone_matches, *inline])
    return {
        element: phone_hidden[element] if style.is_out_of_layout else style
        for element, style in hidden.items()
        if element in phone_hidden
    }


def _get_stylesheet_text(style: Element) -> str:
    return f"@media {media}{{{style.text}}}" if (media := style.attr("media")) else style.text


def _match_rules(document: Document, rules: list[StyleRule], budget: int) -> dict[str, list[Element]] | None:
    """Return the elements that each selector of `rules` matches; None if that exceeds `budget` steps."""
    selected: dict[str, list[Element]] = {}
    if rules:
        budget -= _estimate_step_count(document, {rule.selector for rule in rules})
    for selector, _, block, _ in rules:
        if budget < 0:
            break
        if selector not in selected:
            selected[selector] = document.select(selector)
        if elements := selected[selector]:
            budget -= len(elements) * sum(map(_get_declaration_step_count, block))
    return selected if budget >= 0 else None


def _get_declaration_step_count(declaration: Declaration) -> int:
    has_var = declaration.style is None and not declaration.name.startswith("--")
    return _STEPS_PER_VAR_DECLARATION if has_var else _STEPS_PER_DECLARATION


def _estimate_step_count(document: Document, selectors: set[str]) -> int:
    """Return the worst-case cost of matching `selectors`: simple selectors x elements x depth."""
    depths: dict[Node | None, int] = {document: 0}
    for element in document.iter_elements():
        depths[element] = depths[element.parent] + 1
    depth_sum = sum(depths.values())

    @cache
    def get_max_length(attribute: str) -> int:
        values = document.xpath(f"descendant::*/@{attribute}")
        return max(map(len, values), default=0) if isinstance(values, list) else 0

    step_count = 0
    for selector in selectors:
        # A class or substring selector scans the attribute value in every test.
        scan_length = get_max_length("class") if "." in selector else 0
        if "*=" in selector or "~=" in selector:
            scan_length = get_max_length("*")
        test_count = depth_sum if _COMBINATOR.search(selector) else len(depths)
        test_count *= len(_SIMPLE_SELECTOR.findall(selector))
        step_count += test_count * (1 + scan_length // _ATTRIBUTE_CHARACTERS_PER_STEP)
    return step_count


def _iter_default_matches(document: Document) -> Iterator[_Match]:
    is_quirks_mode = not any(isinstance(node, Doctype) for node in document)
    for selector, css in (*_DEFAULT_RULES, _QUIRKS_MODE_RULE) if is_quirks_mode else _DEFAULT_RULES:
        if elements := document.select(selector):
            yield parse_declarations(css), elements


def _iter_hint_matches(document: Document) -> Iterator[_Match]:
    if elements := document.select("[hidden], x-template, datalist"):
        yield parse_declarations("display:none"), elements
    for selector, attribute, name in _COLOR_HINTS:
        for value, elements in _group_by_attribute(document, selector, attribute):
            color = value if _COLOR_ATTRIBUTE.fullmatch(value) else "unknown"
            color = "#" + color if _HEX_DIGITS.fullmatch(color) else color
            yield parse_declarations(f"{name}:{color}"), elements


def _group_by_attribute(document: Document, selector: str, attribute: str) -> ItemsView[str, list[Element]]:
    """Return each non-empty value of `attribute` with the elements that have it and match `selector`."""
    groups = defaultdict(list)
    for element in document.select(f"{selector}[{attribute}]"):
        if value := (element.attr(attribute) or "").strip():
            groups[value].append(element)
    return groups.items()


def _find_illegible_elements(document: Document, matches: list[_Match]) -> dict[Node, ComputedStyle]:
    """Return the illegible elements with their styles, given `matches` in ascending order of precedence."""
    blocks_by_element = defaultdict(list)
    for block, elements in matches:
        for element in elements if block else ():
            blocks_by_element[element].append(block)
    styles: dict[Node | None, ComputedStyle] = {document: ComputedStyle()}
    illegible: dict[Node, ComputedStyle] = {}
    for element in document.iter_elements():
        style = styles[element.parent]
        if element in blocks_by_element:
            style = compute_style(element.tag, style, *blocks_by_element[element])
        styles[element] = style
        if not style.is_legible:
            illegible[element] = style
    return illegible
