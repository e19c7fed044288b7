// The review tab: the questions that are most worth marking, from live traffic or an uploaded table.

import { el } from "../core/dom.js";
import { actions, awaiting, button, card, field, hint, select, subjectOptions } from "../core/parts.js";
import { knownSubjects } from "../core/subjects.js";
import { markEffect } from "../draft/marking.js";
import { awaitingDraft } from "../draft/parts.js";
import { wholeDraft } from "../draft/store.js";
import { isQueueOutdated } from "./labelling.js";
import { onQueueKey, queueList } from "./queue.js";
import { choice, liveQueue, ownUpload, refreshQueue, shownQueue, showsLive } from "./sources.js";
import { teacherCard } from "./teacher.js";
import { uploadCard } from "./upload.js";
import { say } from "./words.js";

export function draw() {
  const waiting = awaitingDraft();
  if (waiting) return [waiting];
  const hasMarks = wholeDraft().marks.length > 0;
  return [
    showsLive() ? liveCard() : uploadedCard(),
    el("div.column", {}, hasMarks && card("queue-effect", say("effect"), markEffect()), uploadCard(), teacherCard()),
  ];
}

const refreshButton = () => [button(say("refresh"), refreshQueue), isQueueOutdated() && el("strong.outdated", {}, say("hasNewLabels"))];

function liveCard() {
  const query = liveQueue();
  const queue = query.fresh;
  const subjects = subjectOptions(knownSubjects(), choice.subject);
  return card(
    "queue",
    say("queue"),
    hint(queue && say("chosenFrom", queue.rows), say("order")),
    actions(field(say("subject"), select(choice.subject, (id) => (choice.subject = id), subjects)), ...refreshButton()),
    ...(queue ? queueList(queue) : [awaiting(query)]),
  );
}

function uploadedCard() {
  const query = ownUpload();
  const name = !choice.prefersLive && query.value?.upload?.name;
  const upload = query.fresh?.upload;
  return card(
    "queue",
    name ? say("uploadedQueue", name) : say("queue"),
    hint(say("order")),
    ...(upload ? [actions(...refreshButton()), ...queueList(upload)] : [awaiting(query)]),
  );
}

/** @param {KeyboardEvent} event */
export const onKey = (event) => !awaitingDraft() && onQueueKey(event, shownQueue()?.questions ?? []);
