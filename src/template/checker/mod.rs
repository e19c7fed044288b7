//! Turns parsed files into a [`Program`], reporting all that can be known to be wrong at load.

mod call;
mod compare;
mod reach;

use foldhash::HashMap;

use super::keywords::{Keyword, Keywords};
use super::lexer::Dialect;
use super::patterns::{Pattern, Patterns};
use super::program::{Branch, Condition, Node, Subject};
use super::{
    Code, Diagnostic, Diagnostics, Kind, Program, Site, Source, Span, Unknown, Vocabulary, ast,
    closest, codes, parser,
};

/// What differs between a rule and a prompt: the meaning of all that isn't a block.
pub trait Leaves<V: Vocabulary> {
    type Leaf;
    const DIALECT: Dialect;

    fn text(checker: &mut Checker<'_, V>, span: Span) -> Vec<(Self::Leaf, Span)>;
    fn marker(checker: &mut Checker<'_, V>, span: Span) -> Option<Self::Leaf>;
    fn setter(checker: &mut Checker<'_, V>, setter: ast::Setter, span: Span) -> Option<Self::Leaf>;
    /// Whether nothing can run after this.
    fn is_final(leaf: &Self::Leaf) -> bool;
}

/// Compiles files that run in order. Returns nothing if any of them has an error.
pub fn compile<V: Vocabulary, D: Leaves<V>>(
    sources: Vec<Source>,
    vocabulary: &V,
    diagnostics: &mut Diagnostics,
) -> Option<Program<V::Name, D::Leaf>> {
    let errors_before = diagnostics.errors();
    let mut checker = Checker {
        vocabulary,
        diagnostics,
        sources: &sources,
        file: 0,
        lenient: D::DIALECT == Dialect::Prompt,
        subjects: Vec::new(),
        slots: Vec::new(),
        pattern_bytes: 0,
    };
    let mut nodes = Vec::new();
    for (file, source) in sources.iter().enumerate() {
        checker.file = file;
        let parsed = parser::parse(source, D::DIALECT, checker.diagnostics);
        nodes.extend(checker.nodes::<D>(&parsed));
    }
    if checker.diagnostics.errors() > errors_before {
        return None;
    }
    reach::warn_of_unreachable(&mut checker, &nodes, D::is_final);
    let subjects = checker.compile_searches()?;
    let slots = checker.slots;
    Some(Program {
        sources,
        nodes,
        subjects,
        slots,
    })
}

pub struct Checker<'a, V: Vocabulary> {
    pub vocabulary: &'a V,
    pub diagnostics: &'a mut Diagnostics,
    sources: &'a [Source],
    file: usize,
    /// Whether to tolerate what Bitrix24 tolerates, with a warning.
    lenient: bool,
    subjects: Vec<Draft<V::Name>>,
    slots: Vec<Option<String>>,
    pattern_bytes: usize,
}

/// A [`Subject`] whose keywords and regexes are still being collected.
struct Draft<N> {
    name: Option<N>,
    kind: Kind,
    first_use: Site,
    keywords: Vec<Keyword>,
    list_slots: HashMap<String, usize>,
    patterns: Vec<Pattern>,
}

impl<'a, V: Vocabulary> Checker<'a, V> {
    pub fn source(&self) -> &'a Source {
        &self.sources[self.file]
    }

    pub fn error(&self, code: Code, span: Span, message: impl AsRef<str>) -> Diagnostic {
        Diagnostic::at(code, self.source(), span, message)
    }

    fn site(&self, span: Span) -> Site {
        Site {
            file: self.file,
            span,
        }
    }

    /// Reports an error, which in a prompt is only a warning.
    fn tolerate(&mut self, error: impl FnOnce(&Self) -> Diagnostic) {
        if !(self.lenient && self.diagnostics.is_full_of_warnings()) {
            self.diagnostics.push(error(self).warning_if(self.lenient));
        }
    }

    fn nodes<D: Leaves<V>>(&mut self, parsed: &[ast::Node]) -> Vec<Node<D::Leaf>> {
        let mut nodes = Vec::new();
        for node in parsed {
            if self.diagnostics.is_full() {
                break;
            }
            let file = self.file;
            let write = |leaf, span| Node::Write(leaf, Site { file, span });
            match node {
                ast::Node::Text(span) => {
                    nodes.extend(
                        D::text(self, *span)
                            .into_iter()
                            .map(|(leaf, span)| write(leaf, span)),
                    );
                }
                ast::Node::Marker(span) => {
                    nodes.extend(D::marker(self, *span).map(|leaf| write(leaf, *span)))
                }
                ast::Node::Setter(setter, span) => {
                    nodes.extend(D::setter(self, *setter, *span).map(|leaf| write(leaf, *span)));
                }
                ast::Node::If(arms) => nodes.push(self.choose::<D, _>(arms, Self::condition)),
                ast::Node::Switch(operand, arms) => {
                    let operand = operand.map(|operand| (operand, self.subject(operand.name)));
                    nodes
                        .push(self.choose::<D, _>(arms, |this, labels| this.case(operand, labels)));
                }
            }
        }
        nodes
    }

    fn choose<D: Leaves<V>, G>(
        &mut self,
        arms: &[ast::Arm<G>],
        guard: impl Fn(&mut Self, &G) -> Condition,
    ) -> Node<D::Leaf> {
        let branch = |arm: &ast::Arm<G>| Branch {
            condition: arm.guard.as_ref().map(|parsed| guard(self, parsed)),
            site: self.site(arm.span),
            body: self.nodes::<D>(&arm.body),
        };
        Node::Choose(arms.iter().map(branch).collect())
    }

    fn condition(&mut self, parsed: &ast::Condition) -> Condition {
        let never = || Condition::Any(Vec::new());
        match parsed {
            _ if self.diagnostics.is_full() => never(),
            ast::Condition::Any(links) => {
                Condition::Any(links.iter().map(|c| self.condition(c)).collect())
            }
            ast::Condition::All(links) => {
                Condition::All(links.iter().map(|c| self.condition(c)).collect())
            }
            ast::Condition::Not(inner) => Condition::Not(Box::new(self.condition(inner))),
            ast::Condition::Compare(operand, operator, literal) => {
                let subject = self.subject(operand.name);
                self.compare(
                    (*operand, subject),
                    *operator,
                    literal,
                    operand.span.to(literal.span),
                )
            }
            ast::Condition::Call(call) => self.call(call).map_or_else(never, Condition::Test),
            ast::Condition::Broken => never(),
        }
    }

    fn case(
        &mut self,
        operand: Option<(ast::Operand, usize)>,
        labels: &[ast::Literal],
    ) -> Condition {
        let equals = |label: &ast::Literal| {
            Some(self.compare(operand?, ast::Operator::Equal, label, label.span))
        };
        Condition::Any(labels.iter().filter_map(equals).collect())
    }

    /// Resolves a name to its index among the subjects.
    fn subject(&mut self, span: Span) -> usize {
        let (name, kind) = match self.vocabulary.name(self.source().slice(span)) {
            Ok((name, kind)) => (Some(name), kind),
            Err(why) => {
                self.unknown(span, why);
                (None, Kind::Scalar)
            }
        };
        self.subjects
            .iter()
            .position(|draft| draft.name == name)
            .unwrap_or_else(|| {
                self.subjects.push(Draft {
                    name,
                    kind,
                    first_use: self.site(span),
                    keywords: Vec::new(),
                    list_slots: HashMap::default(),
                    patterns: Vec::new(),
                });
                self.subjects.len() - 1
            })
    }

    pub fn unknown(&mut self, span: Span, why: Unknown) {
        let typed = self.source().slice(span);
        match why {
            Unknown::Name if call::list_name(typed).is_some() => self.unknown_list(span),
            Unknown::Name => self.tolerate(|this| {
                let names = this.vocabulary.suggestions();
                // `subjectId` is far from `sentence.subjectId` by spelling, but is its obvious intent.
                let ends_so = |name: &&String| {
                    name.rsplit('.')
                        .next()
                        .is_some_and(|last| last.eq_ignore_ascii_case(typed))
                };
                let help = match closest(typed, &names).or_else(|| names.iter().find(ends_so)) {
                    Some(name) => format!("did you mean `{name}`?"),
                    None => "docs/language.md lists the names".to_owned(),
                };
                this.error(codes::UNKNOWN_NAME, span, format!("unknown name `{typed}`"))
                    .help(help)
            }),
            Unknown::Unsupplied(help) => self.tolerate(|this| {
                this.error(
                    codes::UNSUPPLIED_NAME,
                    span,
                    format!("nothing gives `{typed}` a value"),
                )
                .help(help)
            }),
            Unknown::Forbidden(reason) => {
                let error = self.error(
                    codes::FORBIDDEN_NAME,
                    span,
                    format!("`{typed}` can't be used here"),
                );
                self.diagnostics.push(error.note(reason).help("remove it"));
            }
        }
    }

    fn compile_searches(&mut self) -> Option<Vec<Subject<V::Name>>> {
        let mut subjects = Vec::new();
        for Draft {
            name,
            first_use,
            keywords,
            patterns,
            ..
        } in std::mem::take(&mut self.subjects)
        {
            let keywords = (!keywords.is_empty())
                .then(|| Keywords::new(keywords))
                .transpose();
            let patterns = (!patterns.is_empty())
                .then(|| Patterns::new(patterns))
                .transpose();
            let (Ok(keywords), Ok(patterns)) = (keywords, patterns) else {
                self.file = first_use.file;
                let message =
                    "the keywords and regexes that search this name are too large together";
                let error = self.error(codes::SEARCH_TOO_LARGE, first_use.span, message);
                self.diagnostics.push(error.help("remove some of them"));
                return None;
            };
            subjects.push(Subject {
                name,
                keywords,
                patterns,
            });
        }
        Some(subjects)
    }
}
