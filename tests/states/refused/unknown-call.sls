# line 2: no template call `site.colour` | _modules/site.colour | docs/formulas.md
{{ salt["site.colour"]() }}: test.nop
