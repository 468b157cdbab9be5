//! Rewrites a template so that MiniJinja gives it Jinja2's meaning.
//!
//! The template is parsed and printed again. Operators and literals become calls of the helpers in
//! `runtime`, whose names start with `_`, and scopes are made explicit. Anchors lead from the printed
//! text back to the user's own, for errors and for the places of states.

use super::tags::{self, Plain};
use minijinja::machinery::ast::{self, Expr, Stmt};
use minijinja::machinery::{Span, parse};
use minijinja::syntax::SyntaxConfig;
use std::collections::BTreeSet;
use std::ops::Range;

/// Why a template cannot be used, and where in it.
#[derive(Debug)]
pub struct Refusal {
    pub message: String,
    pub range: Range<usize>,
}

impl Refusal {
    pub fn new(message: impl Into<String>, range: Range<usize>) -> Self {
        Refusal { message: message.into(), range }
    }

    pub fn from_syntax(error: &minijinja::Error, original: impl Fn(usize) -> usize) -> Self {
        let range = error.range().unwrap_or_default();
        let message = error.detail().map_or_else(|| error.kind().to_string(), str::to_owned);
        Refusal::new(message, original(range.start)..original(range.end))
    }
}

#[derive(Debug, Default)]
pub struct Rewritten {
    pub text: String,
    pub anchors: Anchors,
    pub uses: Vec<Use>,
}

/// A filter or `salt` call that a template names, whether or not it is reached.
#[derive(Debug)]
pub struct Use {
    pub is_filter: bool,
    pub name: String,
    pub range: Range<usize>,
}

/// For offsets in the printed text, in order, the part of the template that was printed there.
#[derive(Debug, Default)]
pub struct Anchors(Vec<(usize, Range<usize>)>);

impl Anchors {
    pub fn original(&self, printed: Range<usize>) -> Range<usize> {
        let at = |offset| {
            let index = self.0.partition_point(|(start, _)| *start <= offset);
            self.0[..index].last().map_or(0..0, |(_, range)| range.clone())
        };
        let (first, last) = (at(printed.start), at(printed.end.saturating_sub(1).max(printed.start)));
        first.start.min(last.start)..first.end.max(last.end)
    }
}

pub fn rewrite(source: &str, syntax: &SyntaxConfig) -> Result<Rewritten, Refusal> {
    let plain = tags::respell(source, syntax.clone())?;
    let tree = parse(&plain.text, "", syntax.clone())
        .map_err(|error| Refusal::from_syntax(&error, |offset| plain.original(offset)))?;
    let mut printer = Printer {
        plain: &plain,
        out: Rewritten::default(),
        top_level: BTreeSet::new(),
        macros: Vec::new(),
        in_block: false,
        refusal: None,
    };
    collect_top_level(std::slice::from_ref(&tree), &mut printer.top_level);
    printer.statement(&tree);
    printer.refusal.map_or(Ok(printer.out), Err)
}

/// A string literal for MiniJinja, on one line: it loses the place of an error in an expression of several.
pub fn quote(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n"))
}

pub(super) struct Printer<'a> {
    plain: &'a Plain,
    pub out: Rewritten,
    /// The names that the template sets outside any loop or macro.
    top_level: BTreeSet<&'a str>,
    /// For each macro being printed, the variables that it has read so far.
    pub macros: Vec<BTreeSet<&'a str>>,
    /// A block with a scope of its own is open inside the innermost loop.
    in_block: bool,
    refusal: Option<Refusal>,
}

impl<'a> Printer<'a> {
    pub fn put(&mut self, text: &str) {
        self.out.text.push_str(text);
    }

    pub fn original(&self, span: Span) -> Range<usize> {
        self.plain.original(span.start_offset as usize)..self.plain.original(span.end_offset as usize)
    }

    /// Says that what is printed next comes from `span`.
    pub fn anchor(&mut self, span: Span) {
        let range = self.original(span);
        self.out.anchors.0.push((self.out.text.len(), range));
    }

    pub fn refuse(&mut self, message: &str, span: Span) {
        let range = self.original(span);
        self.refusal.get_or_insert(Refusal::new(message, range));
    }

    fn open(&mut self, span: Span, keyword: &str) {
        self.anchor(span);
        self.put("{% ");
        self.put(keyword);
        self.put(" ");
    }

    /// Ends the open tag, and prints a body and the tags that close it.
    fn body(&mut self, body: &[Stmt<'a>], end: &str) {
        self.put(" %}");
        let outer = self.in_block;
        self.in_block |= end.starts_with("{% endwith");
        body.iter().for_each(|statement| self.statement(statement));
        self.in_block = outer;
        self.put(end);
    }

    fn statement(&mut self, statement: &Stmt<'a>) {
        match statement {
            Stmt::Template(template) => template.children.iter().for_each(|child| self.statement(child)),
            Stmt::EmitRaw(raw) => self.raw(raw.raw, raw.span()),
            Stmt::EmitExpr(emit) => {
                self.anchor(emit.span());
                self.put("{{ ");
                self.expression(&emit.expr);
                self.put(" }}");
            }
            Stmt::IfCond(condition) => self.condition(condition, "if"),
            Stmt::ForLoop(for_loop) => self.for_loop(for_loop),
            Stmt::WithBlock(with) => {
                self.open(with.span(), "with");
                self.with_assignments(&with.assignments);
                self.body(&with.body, "{% endwith %}");
            }
            Stmt::Set(set) => {
                self.open(set.span(), "set");
                self.target(&set.target);
                self.put(" = ");
                self.expression(&set.expr);
                self.put(" %}");
            }
            // Jinja2 gives captured blocks a scope of their own.
            Stmt::SetBlock(set) => {
                self.open(set.span(), "set");
                self.target(&set.target);
                if let Some(filter) = &set.filter {
                    self.put("|");
                    self.expression(filter);
                }
                self.put(" %}{% with");
                self.body(&set.body, "{% endwith %}{% endset %}");
            }
            Stmt::FilterBlock(block) => {
                self.open(block.span(), "filter");
                self.expression(&block.filter);
                self.put(" %}{% with");
                self.body(&block.body, "{% endwith %}{% endfilter %}");
            }
            Stmt::AutoEscape(block) if block.enabled.as_const().is_some_and(|enabled| !enabled.is_true()) => {
                self.open(block.span(), "with");
                self.body(&block.body, "{% endwith %}");
            }
            Stmt::AutoEscape(block) => {
                self.refuse("`autoescape` is not supported; use the `escape` filter", block.enabled.span())
            }
            Stmt::Block(block) => {
                self.open(block.span(), "block");
                self.put(block.name);
                self.put(if block.required { " required" } else { "" });
                self.body(&block.body, "{% endblock %}");
            }
            Stmt::Extends(extends) => {
                self.open(extends.span(), "extends");
                self.located(&extends.name, false);
                self.put(" %}");
            }
            Stmt::Include(include) => self.include(include),
            Stmt::Import(import) => self.import(import),
            Stmt::FromImport(import) => {
                self.load_module(&import.expr, import.span());
                for (name, alias) in &import.names {
                    self.open(name.span(), "set");
                    self.target(alias.as_ref().unwrap_or(name));
                    self.put(" = _kmodel_module.");
                    self.target(name);
                    self.put(" %}");
                }
            }
            Stmt::Macro(declaration) => self.macro_declaration(declaration),
            Stmt::CallBlock(block) => {
                self.open(block.span(), "call");
                self.parameters(&block.macro_decl, ") ");
                self.call(&block.call);
                self.macro_body(&block.macro_decl, "{% endcall %}");
            }
            Stmt::Continue(jump) => self.jump("continue", jump.span()),
            Stmt::Break(jump) => self.jump("break", jump.span()),
            Stmt::Do(statement) => self.refuse("`do` must have been respelled as `set`", statement.span()),
        }
    }

    /// MiniJinja would leave the block's scope open.
    fn jump(&mut self, keyword: &str, span: Span) {
        if self.in_block {
            self.refuse(&format!("`{keyword}` cannot leave a `with`, `set`, `filter` or a loop's `else` block"), span);
        }
        self.put(&format!("{{% {keyword} %}}"));
    }

    fn raw(&mut self, text: &str, span: Span) {
        self.anchor(span);
        if text.ends_with('{') || ["{{", "{%", "{#"].iter().any(|marker| text.contains(marker)) {
            self.put(&format!("{{{{ {} }}}}", quote(text)));
        } else {
            self.put(text);
            // Keeps two runs of text apart, so that each is reported at its own place.
            self.put("{##}");
        }
    }

    fn condition(&mut self, condition: &ast::Spanned<ast::IfCond<'a>>, keyword: &str) {
        self.open(condition.expr.span(), keyword);
        self.expression(&condition.expr);
        self.body(&condition.true_body, "");
        match &condition.false_body[..] {
            [] => self.put("{% endif %}"),
            [Stmt::IfCond(next)] => self.condition(next, "elif"),
            otherwise => {
                self.put("{% else");
                self.body(otherwise, "{% endif %}");
            }
        }
    }

    fn for_loop(&mut self, for_loop: &ast::Spanned<ast::ForLoop<'a>>) {
        self.open(for_loop.target.span(), "for");
        self.target(&for_loop.target);
        self.put(" in ");
        self.helper(&for_loop.iter, "_iterable", &[], for_loop.iter.span());
        if let Some(filter) = &for_loop.filter_expr {
            self.put(" if ");
            self.expression(filter);
        }
        self.put(if for_loop.recursive { " recursive" } else { "" });
        let outer = std::mem::take(&mut self.in_block);
        self.body(&for_loop.body, "");
        self.in_block = outer;
        if for_loop.else_body.is_empty() {
            return self.put("{% endfor %}");
        }
        self.put("{% else %}{% with");
        self.body(&for_loop.else_body, "{% endwith %}{% endfor %}");
    }

    /// Jinja2 works out all values before it assigns any.
    fn with_assignments(&mut self, assignments: &[(Expr<'a>, Expr<'a>)]) {
        if assignments.is_empty() {
            return;
        }
        self.put("(");
        for (target, _) in assignments {
            self.target(target);
            self.put(",");
        }
        self.put(") = (");
        for (_, value) in assignments {
            self.expression(value);
            self.put(",");
        }
        self.put(")");
    }

    fn target(&mut self, target: &Expr<'a>) {
        match target {
            Expr::Var(variable) => self.put(variable.id),
            Expr::GetAttr(attribute) => {
                self.target(&attribute.expr);
                self.put(".");
                self.put(attribute.name);
            }
            Expr::List(names) => {
                self.put("(");
                for name in &names.items {
                    self.target(name);
                    self.put(",");
                }
                self.put(")");
            }
            other => self.refuse("expected a name", other.span()),
        }
    }

    fn located(&mut self, name: &Expr<'a>, may_be_missing: bool) {
        self.helper(name, if may_be_missing { "_locate_if_present" } else { "_locate" }, &[], name.span());
    }

    /// Whether a tag says `with context` or `without context`, which the parser reads and forgets.
    fn context_marker(&self, tag: Span) -> Option<bool> {
        let words: Vec<&str> =
            self.plain.text[tag.start_offset as usize..tag.end_offset as usize].split_whitespace().collect();
        words.windows(2).rev().take(3).find_map(|pair| match pair {
            ["with", "context"] => Some(true),
            ["without", "context"] => Some(false),
            _ => None,
        })
    }

    /// A macro sees only the outer variables that it names, so it names them all for the file that it loads.
    fn expose_top_level(&mut self) {
        if !self.macros.is_empty() {
            let names = self.top_level.iter().copied().collect::<Vec<_>>().join(",");
            self.put(&format!("{{% if false %}}{{{{ [{names}] }}}}{{% endif %}}"));
        }
    }

    fn include(&mut self, include: &ast::Spanned<ast::Include<'a>>) {
        let with_context = self.context_marker(include.span()).unwrap_or(true);
        self.expose_top_level();
        self.open(include.span(), "with _kmodel_file =");
        self.located(&include.name, include.ignore_missing);
        self.put(" %}{% if _kmodel_file %}");
        self.anchor(include.span());
        if with_context {
            self.put("{% include _kmodel_file %}");
        } else {
            self.import_in_isolation();
            self.put("{{ _kmodel_module }}");
        }
        self.put("{% endif %}{% endwith %}");
    }

    fn import(&mut self, import: &ast::Spanned<ast::Import<'a>>) {
        let (loader, file) = match &import.expr {
            Expr::Tuple(pair) if pair.items.len() == 2 => (pair.items[0].as_const(), &pair.items[1]),
            file => (None, file),
        };
        self.load_module(file, import.span());
        self.open(import.span(), "set");
        self.target(&import.name);
        self.put(
            &loader.map_or(" = _kmodel_module %}".into(), |loader| format!(" = _kmodel_module|string|{loader} %}}")),
        );
    }

    /// Sets `_kmodel_module` to the imported file.
    fn load_module(&mut self, file: &Expr<'a>, tag: Span) {
        self.open(tag, "set _kmodel_file =");
        self.located(file, false);
        self.put(" %}");
        self.anchor(tag);
        if self.context_marker(tag).unwrap_or(false) {
            self.expose_top_level();
            self.put("{% import _kmodel_file as _kmodel_module %}");
        } else {
            self.import_in_isolation();
        }
    }

    /// Imports `_kmodel_file` once, from inside a macro, where none of the importer's variables can be seen.
    fn import_in_isolation(&mut self) {
        self.put(concat!(
            "{% macro _kmodel_isolated(_kmodel_file, tplfile, tpldir, tpldot) %}{% import _kmodel_file as _kmodel_module %}{{ _kmodel_file|_keep(_kmodel_module) }}{% endmacro %}",
            "{% if _kmodel_file|_kept is none %}{% set _kmodel_done = _kmodel_isolated(_kmodel_file, *_kmodel_file|_place) %}{% endif %}",
            "{% set _kmodel_module = _kmodel_file|_kept %}",
        ));
    }

    fn macro_declaration(&mut self, declaration: &ast::Spanned<ast::Macro<'a>>) {
        let name = declaration.name;
        self.open(declaration.span(), "macro");
        self.put(name);
        // Spare parameters for surplus arguments cost nothing; a macro that reads them is wrapped below.
        self.parameters(declaration, "_varargs,_kwargs)");
        let read = self.macro_body(declaration, "{% endmacro %}");
        if read.contains("varargs") || read.contains("kwargs") {
            self.put(&format!("{{% set {name} = {name}|_variadic %}}"));
        }
    }

    fn parameters(&mut self, declaration: &ast::Macro<'a>, end: &str) {
        self.put("(");
        for parameter in &declaration.args {
            self.target(parameter);
            self.put(",");
        }
        self.put(end);
    }

    /// Prints a macro from the end of its opening tag, and returns the variables that it reads.
    fn macro_body(&mut self, declaration: &ast::Macro<'a>, end: &str) -> BTreeSet<&'a str> {
        self.macros.push(BTreeSet::new());
        self.put(" %}{% if _varargs is defined %}{% set varargs, kwargs = _varargs|_surplus(_kwargs) %}{% endif");
        // Defaults are worked out inside, where they can see the earlier arguments.
        let first_default = declaration.args.len() - declaration.defaults.len();
        for (parameter, default) in declaration.args[first_default..].iter().zip(&declaration.defaults) {
            self.put(" %}{% if ");
            self.target(parameter);
            self.put(" is undefined %}{% set ");
            self.target(parameter);
            self.put(" = ");
            self.expression(default);
            self.put(" %}{% endif");
        }
        self.body(&declaration.body, end);
        self.macros.pop().unwrap_or_default()
    }
}

fn collect_top_level<'a>(statements: &[Stmt<'a>], names: &mut BTreeSet<&'a str>) {
    fn collect_target<'a>(target: &Expr<'a>, names: &mut BTreeSet<&'a str>) {
        match target {
            Expr::Var(variable) => names.extend([variable.id]),
            Expr::List(targets) => targets.items.iter().for_each(|target| collect_target(target, names)),
            _ => {}
        }
    }
    for statement in statements {
        match statement {
            Stmt::Template(template) => collect_top_level(&template.children, names),
            Stmt::IfCond(condition) => {
                [&condition.true_body, &condition.false_body].iter().for_each(|body| collect_top_level(body, names))
            }
            Stmt::Set(set) => collect_target(&set.target, names),
            Stmt::SetBlock(set) => collect_target(&set.target, names),
            Stmt::Import(import) => collect_target(&import.name, names),
            Stmt::FromImport(import) => {
                import.names.iter().for_each(|(name, alias)| collect_target(alias.as_ref().unwrap_or(name), names))
            }
            Stmt::Macro(declaration) => names.extend([declaration.name]),
            _ => {}
        }
    }
}
