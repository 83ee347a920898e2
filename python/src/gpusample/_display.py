"""Formats a fit's short summary for a terminal and for a notebook."""

import html
from dataclasses import dataclass
from typing import Any

MAX_VARIABLE_COUNT = 40
STATISTIC_COUNT = 9  # the columns of a summary after the variable's name


@dataclass(frozen=True)
class Overview:
    manifest: dict[str, Any]
    table_lines: list[str]  # as the binary rounds and aligns them

    def list_heading_lines(self) -> list[str]:
        fit = self.manifest
        return [
            f"{fit['model']['formula']}, {fit['model']['family']}",
            f"{fit['rows']:,} rows; {fit['chains']} chains of {fit['draws']:,} draws on {fit['device']}",
        ]

    def list_footer_lines(self) -> list[str]:
        problems = self.manifest["problems"]
        verdict = "Do not trust this fit:" if problems else "The diagnostics found no problem."
        return ["summary() has every variable.", verdict, *(f"  - {problem}" for problem in problems)]

    def format_text(self) -> str:
        return "\n".join([*self.list_heading_lines(), "", *self.table_lines, "", *self.list_footer_lines()])

    def format_html(self) -> str:
        def format_row(line: str, tag: str) -> str:
            cells = line.rsplit(maxsplit=STATISTIC_COUNT)
            return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"

        def format_paragraph(lines: list[str]) -> str:
            return "<p>" + "<br>".join(map(html.escape, lines)) + "</p>"

        header, *rows = self.table_lines
        body = "".join(format_row(row, "td") for row in rows)
        table = f"<table><thead>{format_row(header, 'th')}</thead><tbody>{body}</tbody></table>"
        content = format_paragraph(self.list_heading_lines()) + table + format_paragraph(self.list_footer_lines())
        # The classes stop MathJax from typesetting a name that has dollar signs.
        return f'<div class="tex2jax_ignore mathjax_ignore">{content}</div>'
