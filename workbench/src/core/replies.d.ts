// The admin listener's replies. `INSTA_UPDATE=always cargo test` generates this from its structs.

export type Action = "approved" | "rolledBack";

export type Agreement = { asked: number, agreed: number, };

export type AlertStatus = { kind: string, message: string, };

export type Audits = { audits: Array<Score>, };

export type BlindAudit = { score: Score, items: Array<BlindItem>, withColleagues: Array<string>, };

export type BlindItem = { id: string, time: string, question: string, subject: Subject | null, history: Array<string>, mark: string | null, markedBy: string | null, isOwn: boolean, };

export type ChangeDetail = { trial: Comparison | null, items: Array<ItemChange>, position: number | null, terms: number, llmMarks: number, changed: number | null, id: number, revision: string, state: State, standing: Standing, origin: Origin, time: string, author: string | null, action: Action | null, by: string | null, target: number | null, isReverted: boolean, reason: string | null, files: Array<FileChange>, marks: number, routes: number, subjects: number, };

export type ChangedQuestion = { question: string, from: QueryType, to: QueryType, decidedBy: Location | null, };

export type Changes = { changes: Array<HistoryEntry>, next: number | null, };

export type ChatPath = { path: string, count: number, };

export type Classified = { name: string, uploadedAt: string, rows: number, rerouted: number, subjects: Array<SubjectRows>, labelledCount: number, agreed: number, labelled: Array<Mark>, conflicting: number, isPartial: boolean, diagnostics: Array<DiagnosticJson>, questions: Array<QueueItem>, withColleagues: Array<Colleague>, };

export type Colleague = { name: string, count: number, };

export type Comparison = { questions: number, changed: number, share: number, marked: number, changes: Array<TypeChange>, examples: Array<ChangedQuestion>, };

export type Conflict = { name: string, hash: string | null, author: string | null, withMine: string | null, withTheirs: string | null, diff: string, };

export type Counts = { questions: number, rerouted: number, askedAgain: number, observed: number, unsure: number, };

export type Day = { date: string, questions: number, rerouted: number, askedAgain: number, observed: number, unsure: number, };

export type Decision = { id: string, at: number, time: string, entry: Entry, question: string, incoming: QueryType, observed: boolean, type: QueryType, decidedBy: Location | null, revision: string, now: DecisionNow | null, subject: Subject | null, sessionId: string | null, confidence: number | null, rerouted: boolean, unsure: boolean, askedAgain: boolean, cells: { [key in string]: string }, };

export type DecisionNow = { type: QueryType, decidedBy: Location | null, lacksLlmAnswer: boolean, };

export type DiagnosticJson = { severity: Severity, code: string, message: string, file: string, name?: string, line: number | null, column: number | null, notes: Array<string>, help: string | null, excerpt: ExcerptJson | null, };

export type DoubtedMark = { mark: Keyed<Mark>, guess: Label | null, others: Array<Keyed<Mark>>, };

export type DraftFile = { name: string, base?: string | null, text: string | null, };

export type EncoderFault = "unavailable" | "busy" | "timeout" | "failed";

export type EncoderStatus = { ready: boolean, dir: string, };

export type Entry = "preprocess" | "gateway";

export type ExcerptJson = { before: string, marked: string, after: string, };

export type ExplainedGuess = { features: Array<Feature>, model: ModelUsed, encoderFault: EncoderFault | null, type: QueryType, confidence: number, none: number, followUp: number, keepsPick: boolean, typeWithoutPick: QueryType, };

export type Explanation = { question: string, wording: string, tokens: Array<TokenSpan>, incoming: string, type: string, reason: Reason, decidedBy: Location | null, overruled: Overruled | null, pick: PickReason | null, subject: Subject | null, revision: string, history: Array<Turn>, steps: Array<Step>, stepsLeftOut: boolean, example: Location | null, exampleIsDoubtful: boolean, guess: ExplainedGuess | null, llm: string | null, llmCause: string | null, };

export type Feature = { text: string, weight: number, };

export type FileChange = { directory: number | null, name: string, change: FileEdit, diff: string | null, };

export type FileEdit = "added" | "edited" | "removed";

export type FileText = { name: string, hash: string, text: string, };

export type Found = { decisions: Array<Decision>, next: number | null, backTo: string | null, source: string, };

export type HistoryEntry = { items: Array<ItemChange>, position: number | null, terms: number, llmMarks: number, changed: number | null, id: number, revision: string, state: State, standing: Standing, origin: Origin, time: string, author: string | null, action: Action | null, by: string | null, target: number | null, isReverted: boolean, reason: string | null, files: Array<FileChange>, marks: number, routes: number, subjects: number, };

export type InSubject = { id: string, name: string | null, questions: number, rerouted: number, askedAgain: number, observed: number, unsure: number, };

export type ItemChange = { kind: string, key: string, before: unknown, after: unknown, };

export type Keyed<Item> = { key: string, } & Item;

export type Label = string;

export type LabelCount = { label: Label, count: number, };

export type Labelling = { isAvailable: boolean, run: RunProgress | null, agreement: Agreement, };

export type LabellingState = "running" | "stopped" | "finished";

export type LastEdit = { change: number, revision: string, time: string, files: Array<FileChange>, held: string | null, author: string | null, by: string | null, questions: number, changed: number, share: number, marked: number, changes: Array<TypeChange>, examples: Array<ChangedQuestion>, };

export type Limits = { subject: string | null, previous: QueryType | null, incoming: QueryType | null, };

export type ListedFile = { name: string, directory: number | null, role: Role, bytes: number, hash: string, editable: boolean, };

export type Listing = { names: Array<string>, functions: Array<string>, subjects: Array<Subject>, files: Array<ListedFile>, routes: Array<Keyed<Route>>, subjectNames: Array<Keyed<SubjectName>>, };

export type LlmLabels = { acceptable: number, disagreements: number, settled: Agreement, };

export type LoadedDraft = { removed: Array<ItemChange>, files: Array<DraftFile>, marks: Array<Mark>, routes: Array<Route>, subjects: Array<SubjectName>, remove: Array<Removal>, };

export type Location = { file: string, line: number, };

export type Mark = { cells: { [key in string]: string }, expected: Label, markedBy: string | null, markedAt: string | null, byLlm?: boolean, checkedBy?: string, };

export type MarkEffect = { question: string, expected: Label, gets: QueryType, holds: boolean, limits: Limits | null, isDoubtful: boolean, previous: QueryType | null, isFollowUp: boolean, pinsFollowUp: boolean, decidedBy: Location | null, };

export type Marks = { total: number, marks: Array<Keyed<Mark>>, };

export type Match = { keyword: string, list: string | null, text: string, };

export type ModelUsed = "builtIn" | "encoder";

export type Origin = "disk" | "workbench" | "import" | "revert" | "restore" | "upgrade";

export type Outcome = { verdict: "live" | "held" | "refused" | "unchanged", change: number | null, revision: string, reason: string | null, error?: string, diagnostics: Array<DiagnosticJson>, trial: Comparison | null, skipped: number, overwritten: number, overwrites: Array<ItemChange>, };

export type OutcomeNow = { at: number, now: DecisionNow, };

export type Outcomes = { revision: string, outcomes: Array<OutcomeNow>, };

export type Overruled = { type: QueryType, decidedBy: Location | null, };

export type OwnUpload = { upload: Classified | null, };

export type Permission = "viewer" | "editor";

export type PickReason = { "reason": "changed" } | { "reason": "insisted" } | { "reason": "retry" } | { "reason": "bareTerm" } | { "reason": "notPlain", leansTo: QueryType, };

export type Picks = { right: number, overruled: number, wrong: number, mended: number, };

export type Preview = { ok: boolean, diagnostics: Array<DiagnosticJson>, files: Array<FileChange>, conflicts: Array<Conflict>, tests: TestCounts | null, trial: Comparison | null, marks: Array<MarkEffect>, willBeHeld: string | null, draftedByOthers: Array<RivalMark>, overwritten: number, overwrites: Array<ItemChange>, };

export type QueryType = string;

export type Queue = { rows: number, questions: Array<QueueItem>, withColleagues: Array<Colleague>, };

export type QueueItem = { key: string, subject: Subject | null, previous: Turn | null, cells: { [key in string]: string }, suggestions: Array<Suggestion>, tableLabels: Array<LabelCount>, question: string, count: number, askedAgain: number, type: QueryType, isLeftAlone: boolean, confidence: number | null, decidedBy: Location | null, expected: Label | null, };

export type Rate = { right: number, share: number, low: number, high: number, };

export type Readiness = "ready" | "notReady" | "undecided";

export type Reason = "rule" | "nothingWritten" | "modeOff" | "notRoutable" | "tooCostly";

export type Recent = { enabled: boolean, revision: string, decisions: Array<Decision>, subjects: Array<SeenSubject>, };

export type Removal = { kind: "mark" | "route" | "subject", key: string, };

export type Replica = { id: string, host: string, pid: number, version: string, revision: string, silentSeconds: number, };

export type RivalMark = { question: string, name: string, expected: Label, };

export type Role = "rule" | "after" | "list" | "example" | "test" | "prompt" | "subjects";

export type RolloutStatus = { subjects: Array<string>, percent: number | null, };

export type Route = { words: Array<string>, subject: string | null, type: QueryType, rank: number, markedBy: string | null, markedAt: string | null, };

export type RunProgress = { state: LabellingState, startedBy: string, startedAt: string, model: string, total: number, done: number, failed: number, fault: string | null, secondsLeft: number, };

export type Score = { name: string, since: string, until: string, population: number, size: number, marked: number, unclear: number, waiting: number, router: Rate | null, usersChoice: Rate | null, picks: Picks, onlyIn: Array<Subject> | null, };

export type SecondLook = { total: number, marks: Array<DoubtedMark>, };

export type SeenSubject = { sample: string, count: number, cells: { [key in string]: string }, id: string, name: string | null, };

export type ServerState = { "state": "untried" } | { "state": "ok" } | { "state": "failing", cause: string, };

export type Session = { user: string | null, role: Permission | null, isGuest: boolean, hasAccounts: boolean, canSignOut: boolean, canChangePassword: boolean, readsTrail: boolean, subjects: Array<Subject> | null, accountCommand: string | null, };

export type SettingsStatus = { file: string | null, loadedAt: string, error: string | null, pendingRestart: Array<string>, };

export type Severity = "error" | "warning";

export type SignedIn = { session: string, browser: string, };

export type Source = "files" | "builtIn" | "state";

export type SourceText = { file: string, text: string, };

export type Sources = { revision: string, files: Array<SourceText>, };

export type Standing = "current" | "earlier" | "held" | "notLive" | "setAside";

export type State = "live" | "held" | "refused" | "dropped" | "replaced";

export type Status = { version: string, revision: string, loadedAt: string, error: string | null, diagnostics: Array<DiagnosticJson>, warning: string | null, lastEdit: LastEdit | null, held: Array<Summary>, mayApprove: boolean, history: string, alerts: Array<AlertStatus>, settings: SettingsStatus, certificateExpires: string | null, source: Source, rulesDirs: Array<string>, modes: Array<QueryType>, examples: number, encoder: EncoderStatus | null, tests: number, observe: boolean, rollout: RolloutStatus | null, chatPaths: Array<ChatPath>, upstreams: Array<UpstreamStatus>, llm: ServerState | null, redis: ServerState | null, replicas: Array<Replica>, pid: number, timeZone: string, utcOffsetSeconds: number, };

export type Step = { column: number, endLine: number, endColumn: number, source: string, file: string, line: number, } & ({ "step": "test", result: boolean, negated: boolean, value: unknown, matched: Match | null, blanked: Match | null, span: { start: number, end: number, } | null, } | { "step": "branch", taken: boolean, } | { "step": "write", wrote: QueryType | null, });

export type Subject = { id: string, name: string | null, };

export type SubjectAccuracy = { marked: number, router: Rate, usersChoice: Rate, picks: Picks, readiness: Readiness, id: string, name: string | null, };

export type SubjectName = { id: string, name: string, markedBy?: string, markedAt?: string, };

export type SubjectRows = { id: string, name: string | null, rows: number, rerouted: number, };

export type Suggester = "llm" | "user";

export type Suggestion = { label: Label, from: Suggester, };

export type Summary = { id: number, revision: string, state: State, standing: Standing, origin: Origin, time: string, author: string | null, action: Action | null, by: string | null, target: number | null, isReverted: boolean, reason: string | null, files: Array<FileChange>, marks: number, routes: number, subjects: number, };

export type Term = { term: string, markedBy: string | null, markedAt: string | null, };

export type Terms = { hash: string | null, text: string, terms: Array<Term>, operators: Array<string>, };

export type TestCounts = { run: number, failed: number, };

export type TokenSpan = { kind: string, text: string, start: number, end: number, };

export type Trail = { entries: Array<TrailEntry>, next: number | null, };

export type TrailAction = "signIn" | "signInRefused" | "signOut" | "list" | "search" | "openConversation" | "openDecision" | "download" | "change" | "approval" | "drop" | "audit" | "labelling" | "erasure" | "account" | "backup" | "restore";

export type TrailEntry = { id: number, time: string, who: string | null, source: string, action: TrailAction, detail: string, quoted: string | null, };

export type Trend = { days: number, before: Counts, latest: Counts, };

export type Turn = { id: string, question: string, type: QueryType, };

export type TypeChange = { from: QueryType, to: QueryType, questions: number, };

export type UpstreamStatus = { upstream: string, address: string | null, healthy: boolean, cause: string | null, };

export type Usage = { since: string | null, until: string | null, timeZone: string, countedAt: string, total: Counts, types: { [key in QueryType]?: number }, days: Array<Day>, subjects: Array<InSubject>, trend: Trend | null, skippedLines: number, isPartial: boolean, accuracy: Score | null, accuracyBySubject: Array<SubjectAccuracy>, audits: Array<Score>, };
