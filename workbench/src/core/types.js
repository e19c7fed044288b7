// The admin listener's JSON, as far as the page reads it.

/**
 * @typedef {{file: string, line: number}} Place
 * @typedef {{id: string, name: string | null}} Subject
 * @typedef {Record<string, string>} Cells A question as a row of a table, by header.
 *
 * @typedef {object} Session
 * @property {string | null} user
 * @property {"editor" | "viewer" | null} role Null for one who must sign in first.
 * @property {boolean} canSignIn
 * @property {boolean} canSignOut
 * @property {boolean} hasAccounts
 *
 * @typedef {object} Diagnostic
 * @property {"error" | "warning"} severity
 * @property {string} code
 * @property {string} message
 * @property {string} file
 * @property {string | null} [name] Only of an analyst's file.
 * @property {number | null} line
 * @property {number | null} column
 * @property {string[]} notes
 * @property {string | null} help
 * @property {{before: string, marked: string, after: string} | null} excerpt
 *
 * @typedef {{question: string, from: string, to: string, decidedBy: Place | null}} ChangedQuestion
 *
 * @typedef {object} Trial What an edit does to recent questions.
 * @property {number} questions
 * @property {number} changed Leaves out the questions that the edit itself marks.
 * @property {number} marked How many of those change.
 * @property {{from: string, to: string, questions: number}[]} changes
 * @property {ChangedQuestion[]} examples
 *
 * @typedef {object} Status
 * @property {Change[]} held Oldest first.
 * @property {boolean} mayApprove
 * @property {string} history Differs whenever a change is made or changes state.
 * @property {{subjects: string[], percent: number | null} | null} rollout
 * @property {string} version
 * @property {number} pid
 * @property {string} revision
 * @property {string} loadedAt
 * @property {string | null} error
 * @property {string | null} warning
 * @property {Diagnostic[]} diagnostics Of the files on disk if there is an `error`, and else of the live rules.
 * @property {{kind: string, message: string}[]} alerts
 * @property {"files" | "builtIn" | "state"} source
 * @property {string[]} rulesDirs
 * @property {string[]} modes
 * @property {number} examples
 * @property {number} tests
 * @property {boolean} observe
 * @property {{path: string, count: number}[]} chatPaths
 * @property {{upstream: string, address: string | null, healthy: boolean}[]} upstreams
 *
 * @typedef {{revision: string, files: {file: string, text: string}[]}} Rules
 */

/**
 * @typedef {object} Decision
 * @property {string} id
 * @property {string} time
 * @property {string} question
 * @property {string} incoming
 * @property {string} type
 * @property {boolean} observed
 * @property {string} revision
 * @property {Place | null} decidedBy
 * @property {{type: string, decidedBy: Place | null, lacksLlmAnswer: boolean} | null} now
 *   What the live rules make of it, if other rules made it.
 * @property {Subject | null} subject
 * @property {string | null} sessionId
 * @property {boolean} rerouted
 * @property {boolean} unsure
 * @property {boolean} askedAgain
 * @property {number | null} at Where the store has it.
 * @property {Cells} cells
 *
 * @typedef {Subject & {sample: string, count: number, cells: Cells}} SeenSubject
 * @typedef {{enabled: boolean, revision: string, decisions: Decision[], subjects: SeenSubject[]}} Recent
 * @typedef {{decisions: Decision[], next: number | null, backTo: string | null, source: "store" | "off"}} Page
 *
 * @typedef {{keyword: string, list: string | null, text: string}} Match
 * @typedef {Place & {column: number, endLine: number, endColumn: number, source: string}} Span
 * @typedef {{matched: Match | null, blanked: Match | null, span: {start: number, end: number} | null}} Found
 * @typedef {Span & Found & {step: "test", result: boolean, negated: boolean, value: unknown}} Test
 * @typedef {Test | Span & ({step: "branch", taken: boolean} | {step: "write", wrote: string | null})} Step
 * @typedef {{kind: string, text: string, start: number, end: number}} Token
 *
 * @typedef {object} Guess
 * @property {string} type
 * @property {number} confidence
 * @property {number} none
 * @property {number} followUp
 * @property {"builtIn" | "encoder"} model
 * @property {{text: string, weight: number}[]} features
 *
 * @typedef {object} Explanation
 * @property {string} question
 * @property {string} wording
 * @property {Token[]} tokens
 * @property {string} incoming
 * @property {string} type
 * @property {"rule" | "nothingWritten" | "modeOff" | "notRoutable" | "tooCostly"} reason
 * @property {Place | null} decidedBy
 * @property {string} revision
 * @property {{question: string, type: string}[]} history Newest first.
 * @property {Step[]} steps
 * @property {{type: string, decidedBy: Place | null} | null} overruled
 * @property {Subject | null} subject
 * @property {{reason: "changed" | "insisted" | "retry" | "bareTerm" | "notPlain", leansTo?: string} | null} pick
 * @property {Place | null} example
 * @property {boolean} exampleIsDoubtful
 * @property {Guess | null} guess
 * @property {string | null} llmCause
 * @property {string | null} llm A type, or why there is none.
 */

/**
 * @typedef {object} Item A question to review.
 * @property {string} question
 * @property {number} count
 * @property {number} askedAgain
 * @property {string} type
 * @property {boolean} isLeftAlone
 * @property {number | null} confidence
 * @property {Place | null} decidedBy
 * @property {Subject | null} subject
 * @property {{question: string, type: string} | null} previous
 * @property {string | null} expected
 * @property {Cells} cells
 *
 * @typedef {{rows: number, questions: Item[]}} Queue
 *
 * @typedef {object} Survey What the live rules make of an uploaded table.
 * @property {number} rows
 * @property {number} rerouted
 * @property {(Subject & {rows: number, rerouted: number})[]} subjects
 * @property {Item[]} questions
 * @property {Mark[]} labelled
 * @property {number} agreed
 * @property {boolean} isPartial
 * @property {Diagnostic[]} diagnostics
 */

/**
 * @typedef {"rule" | "after" | "list" | "example" | "test" | "prompt" | "subjects"} Role
 * @typedef {{name: string, directory: number | null, role: Role, hash: string, editable: boolean}} Listed
 *   An analyst's file has no directory.
 * @typedef {{names: string[], functions: string[], subjects: Subject[], files: Listed[],
 *   routes: (Route & Published)[], subjectNames: (SubjectName & {key: string})[]}} Files
 * @typedef {{name: string, hash: string | null, text: string}} FileText
 *
 * @typedef {object} DraftFile
 * @property {string} name
 * @property {string | null} base The hash that it was opened at, or null for a new file.
 * @property {string | null} text Null to delete it.
 *
 * @typedef {{cells: Cells, expected: string}} Mark
 * @typedef {{words: string[], subject: string | null, type: string}} Route
 * @typedef {{id: string, name: string}} SubjectName
 * @typedef {Mark | Route | SubjectName} RuleItem What analysts publish, besides files.
 * @typedef {{kind: "mark" | "route" | "subject", key: string}} ItemKey
 * @typedef {{key: string, markedBy: string | null, markedAt: string | null}} Published
 * @typedef {{total: number, marks: (Mark & Published)[]}} Marks
 * @typedef {{files: DraftFile[], marks: Mark[], routes: Route[], subjects: SubjectName[], remove: ItemKey[]}} Draft
 *
 * @typedef {object} DraftEntry One thing in a draft. Drafts outlive releases, so no field may change its meaning.
 * @property {number} time
 * @property {DraftFile} [file]
 * @property {Mark} [mark]
 * @property {Route} [route]
 * @property {SubjectName} [subject]
 * @property {ItemKey} [remove] Beside a `mark`, the published one that it replaces.
 * @property {RuleItem} [removed] What a lone `remove` takes out, to show it.
 *
 * @typedef {{ok: boolean, diagnostics: Diagnostic[]}} Check
 * @typedef {{name: string, change: "added" | "edited" | "removed", directory?: number | null, diff?: string | null}} FileChange
 * @typedef {{name: string, hash: string | null, text: string | null, diff: string | null}} Conflict
 * @typedef {{question: string, expected: string, gets: string, holds: boolean, pinsFollowUp: boolean, isDoubtful: boolean,
 *   previous: string | null, isFollowUp: boolean,
 *   limits: {subject: string | null, previous: string | null, incoming: string | null} | null, decidedBy: Place | null}} MarkResult
 *
 * @typedef {object} Preview
 * @property {boolean} ok
 * @property {Diagnostic[]} diagnostics
 * @property {FileChange[]} files
 * @property {Conflict[]} conflicts
 * @property {{run: number, failed: number} | null} tests
 * @property {Trial | null} trial
 * @property {MarkResult[]} marks
 * @property {string | null} willBeHeld
 *
 * @typedef {object} Verdict A refused change comes as a failed call instead.
 * @property {"live" | "held" | "unchanged"} verdict
 * @property {number | null} change
 * @property {string} revision
 * @property {number} skipped Items left alone, since someone changed them later.
 *
 * @typedef {object} Change
 * @property {number} id
 * @property {string} revision
 * @property {"live" | "held" | "refused" | "dropped" | "replaced"} state
 * @property {"current" | "earlier" | "held" | "notLive" | "setAside"} standing
 * @property {"disk" | "workbench" | "import" | "revert" | "restore" | "upgrade"} origin
 * @property {string} time
 * @property {string | null} author
 * @property {"approved" | "rolledBack" | null} action
 * @property {string | null} by Who approved or dropped it.
 * @property {number | null} target The change that it undoes, or goes back to.
 * @property {boolean} isReverted
 * @property {string | null} reason Why it was held or refused.
 * @property {FileChange[]} files
 * @property {number} marks
 * @property {number} routes
 * @property {number} subjects
 *
 * @typedef {{changes: Change[], next: number | null}} Changes
 * @typedef {ItemKey & {before: RuleItem | null, after: RuleItem | null}} ItemChange
 * @typedef {Change & {items: ItemChange[], trial: Trial | null}} ChangeDetails
 * @typedef {"approve" | "drop" | "revert" | "restore" | "retry"} ChangeAction
 */

/**
 * @typedef {{questions: number, rerouted: number, askedAgain: number, observed: number}} Counts
 * @typedef {{right: number, share: number, low: number, high: number}} Rate
 *
 * @typedef {object} Score
 * @property {string} name
 * @property {string} since
 * @property {string} until
 * @property {number} population
 * @property {number} size
 * @property {number} marked
 * @property {number} unclear
 * @property {Rate | null} router
 * @property {Rate | null} usersChoice
 * @property {{right: number, overruled: number, wrong: number, mended: number}} picks
 *
 * @typedef {object} Report
 * @property {string} timeZone
 * @property {Counts} total
 * @property {Record<string, number>} types
 * @property {(Counts & {date: string})[]} days
 * @property {(Counts & Subject)[]} subjects
 * @property {{days: number, before: Counts, latest: Counts} | null} trend
 * @property {number} skippedLines
 * @property {boolean} isPartial
 * @property {Score | null} accuracy
 *
 * @typedef {object} AuditItem
 * @property {string} id
 * @property {string} time
 * @property {string} question
 * @property {Subject | null} subject
 * @property {string[]} history Oldest first.
 * @property {string | null} mark
 *
 * @typedef {{score: Score, items: AuditItem[]}} Audit
 */

export {};
