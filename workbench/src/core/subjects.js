// The subjects that the page knows of, by id and by name.

/** @import { Subject } from "./replies.js" */
import { server, siteFiles } from "./server.js";

/** @type {() => Subject[] | undefined} */
let draftedNames = () => undefined;
let known = { sources: /** @type {unknown[]} */ ([]), byId: /** @type {Map<string, Subject>} */ (new Map()) };

/** Lets a name show from the moment that it is drafted. @param {() => Subject[]} names Gives one array until they change. */
export function showDraftedNames(names) {
  draftedNames = names;
}

function subjectsById() {
  const sources = [server.session?.subjects, siteFiles().value?.subjects, server.recent?.subjects, draftedNames()];
  if (sources.some((source, at) => source !== known.sources[at])) {
    const subjects = sources.flatMap((source) => source ?? []);
    known = { sources, byId: new Map(subjects.map((subject) => [subject.id.toLowerCase(), subject])) };
  }
  return known.byId;
}

/** The account's own, those with names, and those that questions have had, up to the last poll. */
export const knownSubjects = () => [...subjectsById().values()];

/** @param {string} id */
export const knownSubject = (id) => subjectsById().get(id.toLowerCase());

/** @param {string} name */
const subjectsNamed = (name) => knownSubjects().filter((subject) => subject.name?.toLowerCase() === name.toLowerCase());

/** @param {string} text A name or an id. What is neither is taken for an id that hasn't been seen yet. */
export const subjectId = (text) => (knownSubject(text) ?? subjectsNamed(text)[0])?.id ?? text;

/** Its name, if `subjectId` leads back from that, or else its id. @param {string} id */
export function nameOrId(id) {
  const name = knownSubject(id)?.name;
  return name && subjectId(name).toLowerCase() === id.toLowerCase() ? name : id;
}
