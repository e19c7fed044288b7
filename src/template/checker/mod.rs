//! Semantic analysis: resolves the names in parsed files, reports static errors, and builds a [`Program`].

mod call;
mod compare;
mod reach;
mod regex;
mod scans;

use self::compare::Compared;
use self::scans::{MAX_KEYWORD_BYTES, ScanDrafts};
use super::lexer::Dialect;
use super::program::{Branch, Condition, Node, TestedName};
use super::{Kind, Program, SearchCache, Site, Unknown, Vocabulary, ast, parser, patterns};
use crate::diagnostics::{Code, Diagnostic, Diagnostics, Message, codes, messages};
use crate::text::{Source, Span, closest};

/// What differs between a rule and a prompt: the meaning of the leaf nodes (text, markers and setters).
pub trait Leaves<V: Vocabulary> {
    type Leaf;
    const DIALECT: Dialect;

    fn text(checker: &mut Checker<'_, V>, span: Span) -> Vec<(Self::Leaf, Span)>;
    fn marker(checker: &mut Checker<'_, V>, span: Span) -> Option<Self::Leaf>;
    fn setter(checker: &mut Checker<'_, V>, setter: ast::Setter, span: Span) -> Option<Self::Leaf>;
    /// Whether this leaf always ends evaluation.
    fn is_final(leaf: &Self::Leaf) -> bool;
}

/// Files that run as one, in order, with the names that they may use.
pub struct Stage<'v, V> {
    pub sources: Vec<Source>,
    pub vocabulary: &'v V,
}

/// Returns `None` if any file has an error. The stages share their keyword searches and their limits.
pub fn compile<V: Vocabulary, D: Leaves<V>>(
    stages: Vec<Stage<'_, V>>,
    cache: &mut SearchCache,
    diagnostics: &mut Diagnostics,
) -> Option<Program<V::Name, D::Leaf>> {
    let errors_before = diagnostics.errors();
    let mut sources = Vec::new();
    let mut files_by_stage = Vec::new();
    for stage in stages {
        let first_file = sources.len();
        sources.extend(stage.sources);
        files_by_stage.push((first_file..sources.len(), stage.vocabulary));
    }
    let mut tally = parser::SizeCounter::default();
    let mut parsed_files = Vec::new();
    for source in &sources {
        parsed_files.push(parser::parse(source, D::DIALECT, &mut tally, diagnostics));
    }
    if tally.is_over_limit() {
        return None;
    }

    cache.forget_unused();
    let mut checker = Checker {
        vocabulary: files_by_stage.first()?.1,
        diagnostics,
        cache,
        sources: &sources,
        file: 0,
        is_lenient: D::DIALECT == Dialect::Prompt,
        subjects: Vec::new(),
        scans: ScanDrafts::default(),
        tally,
        pattern_bytes: 0,
        pattern_cache_bytes: patterns::cache_bytes_for_each(tally.regexes),
    };
    let mut stages = Vec::new();
    for (files, vocabulary) in files_by_stage {
        checker.vocabulary = vocabulary;
        let mut nodes = Vec::new();
        for file in files {
            checker.file = file;
            nodes.extend(checker.nodes::<D>(&std::mem::take(&mut parsed_files[file])));
        }
        stages.push(nodes);
    }
    if checker.diagnostics.errors() > errors_before {
        return None;
    }
    for nodes in &stages {
        reach::warn_of_unreachable(&mut checker, nodes, D::is_final);
    }

    let subjects = checker.subjects;
    match checker.scans.compile(checker.cache) {
        Ok((scans, group_count)) => Some(Program {
            sources,
            stages,
            subjects,
            scans,
            group_count,
        }),
        Err(site) => {
            let message = messages::too_many_keywords(MAX_KEYWORD_BYTES >> 20);
            let error = Diagnostic::at(
                codes::SEARCH_TOO_LARGE,
                &sources[site.file],
                site.span,
                message,
            );
            diagnostics.push(error.help(messages::remove_some()));
            None
        }
    }
}

pub struct Checker<'a, V: Vocabulary> {
    pub vocabulary: &'a V,
    pub diagnostics: &'a mut Diagnostics,
    cache: &'a mut SearchCache,
    sources: &'a [Source],
    /// The index in `sources` of the file being checked.
    file: usize,
    /// Whether to tolerate what Bitrix24 tolerates, with a warning.
    is_lenient: bool,
    subjects: Vec<TestedName<V::Name>>,
    scans: ScanDrafts<'a>,
    tally: parser::SizeCounter,
    /// The size of all the regexes so far, compiled.
    pattern_bytes: usize,
    pattern_cache_bytes: usize,
}

impl<'a, V: Vocabulary> Checker<'a, V> {
    pub fn source(&self) -> &'a Source {
        &self.sources[self.file]
    }

    pub fn error(&self, code: Code, span: Span, message: Message) -> Diagnostic {
        Diagnostic::at(code, self.source(), span, message)
    }

    /// Counts towards the size limit a part that the parser saw as plain text. Returns false once over the limit.
    pub fn count_part(&mut self, span: Span) -> bool {
        self.tally.count(self.source(), span, self.diagnostics)
    }

    fn site(&self, span: Span) -> Site {
        Site {
            file: self.file,
            span,
        }
    }

    /// Reports an error, which in a prompt is only a warning.
    fn tolerate(&mut self, error: impl FnOnce(&Self) -> Diagnostic) {
        if self.is_lenient && self.diagnostics.is_full_of_warnings() {
            return;
        }
        self.diagnostics
            .push(error(self).warning_if(self.is_lenient));
    }

    /// Reports what loads, but is unlikely to do what its writer meant.
    fn warn(&mut self, code: Code, span: Span, message: Message, help: Message) {
        if !self.diagnostics.is_full_of_warnings() {
            let warning = self.error(code, span, message).help(help).warning();
            self.diagnostics.push(warning);
        }
    }

    fn nodes<D: Leaves<V>>(&mut self, parsed: &[ast::Node]) -> Vec<Node<D::Leaf>> {
        let mut nodes = Vec::new();
        for node in parsed {
            if self.diagnostics.is_full() {
                break;
            }
            match node {
                ast::Node::Text(span) => {
                    for (leaf, span) in D::text(self, *span) {
                        nodes.push(Node::Write(leaf, self.site(span)));
                    }
                }
                ast::Node::Marker(span) => {
                    if let Some(leaf) = D::marker(self, *span) {
                        nodes.push(Node::Write(leaf, self.site(*span)));
                    }
                }
                ast::Node::Setter(setter, span) => {
                    if let Some(leaf) = D::setter(self, *setter, *span) {
                        nodes.push(Node::Write(leaf, self.site(*span)));
                    }
                }
                ast::Node::If(arms) => nodes.push(self.choose::<D, _>(arms, Self::condition)),
                ast::Node::Switch(operand, arms) => {
                    let compared = operand.map(|operand| self.compared(operand));
                    nodes.push(
                        self.choose::<D, _>(arms, |this, labels| this.case(compared, labels)),
                    );
                }
            }
        }
        nodes.shrink_to_fit();
        nodes
    }

    fn choose<D: Leaves<V>, G>(
        &mut self,
        arms: &[ast::Arm<G>],
        check_guard: impl Fn(&mut Self, &G) -> Condition,
    ) -> Node<D::Leaf> {
        let mut branches = Vec::with_capacity(arms.len());
        for arm in arms {
            branches.push(Branch {
                condition: arm.guard.as_ref().map(|guard| check_guard(self, guard)),
                site: self.site(arm.span),
                body: self.nodes::<D>(&arm.body),
            });
        }
        Node::Choose(branches)
    }

    fn condition(&mut self, parsed: &ast::Condition) -> Condition {
        if self.diagnostics.is_full() {
            return Condition::NEVER;
        }
        match parsed {
            ast::Condition::Any(links) => Condition::Any(self.conditions(links)),
            ast::Condition::All(links) => Condition::All(self.conditions(links)),
            ast::Condition::Not(inner) => Condition::Not(Box::new(self.condition(inner))),
            ast::Condition::Compare(operand, operator, literal) => {
                let compared = self.compared(*operand);
                self.compare(compared, *operator, literal, operand.span.to(literal.span))
            }
            ast::Condition::Call(call) => self.call(call).map_or(Condition::NEVER, Condition::Test),
            ast::Condition::Broken => Condition::NEVER,
        }
    }

    fn conditions(&mut self, parsed: &[ast::Condition]) -> Vec<Condition> {
        parsed.iter().map(|link| self.condition(link)).collect()
    }

    fn case(&mut self, compared: Option<Compared>, labels: &[ast::Literal]) -> Condition {
        let Some(compared) = compared else {
            return Condition::NEVER;
        };
        let mut links = Vec::new();
        for label in labels {
            links.push(self.compare(compared, ast::Operator::Equal, label, label.span));
        }
        Condition::Any(links)
    }

    fn compared(&mut self, operand: ast::Operand) -> Compared {
        Compared {
            operand,
            subject: self.subject(operand.name),
        }
    }

    /// Resolves the name that a test reads to its index in `subjects`. These are unrelated to FineChatBI's subjects.
    fn subject(&mut self, span: Span) -> usize {
        let subject = match self.vocabulary.name(self.source().slice(span)) {
            Ok((name, kind)) => TestedName {
                name: Some(name),
                kind,
            },
            Err(why) => {
                self.unknown(span, why);
                TestedName {
                    name: None,
                    kind: Kind::Scalar,
                }
            }
        };
        if let Some(index) = self
            .subjects
            .iter()
            .position(|known| known.name == subject.name)
        {
            return index;
        }
        self.subjects.push(subject);
        self.subjects.len() - 1
    }

    pub fn unknown(&mut self, span: Span, why: Unknown) {
        let typed = self.source().slice(span);
        match why {
            Unknown::Name if call::list_name(typed).is_some() => self.unknown_list(span),
            Unknown::Name => self.tolerate(|this| {
                let error = this.error(codes::UNKNOWN_NAME, span, messages::unknown_name(typed));
                error.help(this.help_with_name(typed))
            }),
            Unknown::Unsupplied(help) => self.tolerate(|this| {
                let message = messages::unsupplied_name(typed);
                this.error(codes::UNSUPPLIED_NAME, span, message).help(help)
            }),
            Unknown::Forbidden(reason) => {
                let error =
                    self.error(codes::FORBIDDEN_NAME, span, messages::forbidden_name(typed));
                self.diagnostics
                    .push(error.note(reason).help(messages::remove_it()));
            }
        }
    }

    fn help_with_name(&self, typed: &str) -> Message {
        if let Some(name) = self.vocabulary.translation(typed) {
            return messages::did_you_mean(name);
        }
        let names = self.vocabulary.suggestions();
        if let Some(name) = closest(typed, &names) {
            return messages::did_you_mean(name);
        }
        // Match the last segment too: `subjectId` obviously means `sentence.subjectId`, despite the edit distance.
        for name in &names {
            let last_part = name.rsplit('.').next().unwrap_or(name);
            if last_part.eq_ignore_ascii_case(typed) {
                return messages::did_you_mean(name);
            }
        }
        messages::see_the_names()
    }
}
