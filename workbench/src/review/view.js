// The review tab: the questions that are most worth marking, from live traffic or an uploaded table.

/** @import { Queue, QueueItem } from "../core/replies.js" */
import * as api from "../core/api.js";
import { el } from "../core/dom.js";
import { navigation } from "../core/navigation.js";
import { actions, awaiting, button, card, field, hint, select, subjectOptions } from "../core/parts.js";
import { Query } from "../core/query.js";
import { knownSubjects, rulesState } from "../core/server.js";
import { markEffect } from "../draft/marking.js";
import { wasPublished } from "../draft/publishing.js";
import { wholeDraft } from "../draft/store.js";
import { onQueueKey, queueList } from "./queue.js";
import { survey, uploadCard } from "./upload.js";
import { say } from "./words.js";

/** It is read once a visit, so that it doesn't change under someone who is marking it. @type {Query<Queue>} */
const liveQueue = new Query();
let subject = "";

const needLiveQueue = () => liveQueue.need([subject, navigation.visit, rulesState()], () => api.queue(subject));

/** The server goes on listing a question until its mark is live. @param {QueueItem[]} questions */
const unpublished = (questions) => questions.filter(({ cells }) => !wasPublished(cells));

export function draw() {
  const hasMarks = wholeDraft().marks.length > 0;
  return [
    survey
      ? card("queue", say("uploadedQueue", survey.name), hint(say("order")), list(survey, unpublished(survey.questions)))
      : card("queue", say("queue"), ...live()),
    el("div.column", {}, hasMarks && card("queue-effect", say("effect"), markEffect()), uploadCard()),
  ];
}

function live() {
  const query = needLiveQueue();
  const queue = query.fresh;
  const subjects = subjectOptions(knownSubjects(), subject);
  return [
    hint(queue && say("chosenFrom", queue.rows), say("order")),
    actions(
      field(say("subject"), select(subject, (id) => (subject = id), subjects)),
      button(say("refresh"), () => query.expire()),
    ),
    queue ? list(queue, unpublished(queue.questions)) : awaiting(query),
  ];
}

/** @param {object} source @param {QueueItem[]} items */
function list(source, items) {
  return items.length > 0 ? queueList(source, items) : el("p.empty", {}, say("empty"));
}

/** @param {KeyboardEvent} event */
export function onKey(event) {
  return onQueueKey(event, unpublished((survey ?? needLiveQueue().fresh)?.questions ?? []));
}
