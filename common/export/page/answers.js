// The answers to further questions, and the evidence of the findings.

import {data, places} from './data.js';
import {element, fill, make, makeLink} from './dom.js';
import {describeMessages, paintMessages} from './message_matrix.js';
import {makeParts} from './printed.js';
import {currentColumn, currentMetric, go, state} from './state.js';
import {findTableRow} from './table_rows.js';
import {addTips} from './tip.js';

/** @typedef {import('./data.js').Answer} Answer */
/** @typedef {import('./data.js').Finding} Finding */

/** @param {string} command */
export const findAnswer = command =>
  (data.answers || []).find(answer => answer.command === command);

const currentFindings = () => (currentMetric().overview || {findings: []}).findings;

/** @param {Finding} finding */
function makeCauseLink({cause, line}) {
  const place = places.find(other => other.name === cause && other.functionId && !other.isLoop);
  const row = place && findTableRow(place, currentColumn());
  if (!row) return [];
  return [makeLink(() => go({view: 'table', kind: 'functions', row, line, search: ''}), 'Code')];
}

/** @param {Finding} finding */
function makeEvidenceLink({command, isInTimeline}) {
  if (isInTimeline) return [makeLink(() => go({view: 'timeline'}), 'Evidence')];
  if (!findAnswer(command)) return [];
  return [makeLink(() => go({view: 'answers', answer: command}), 'Evidence')];
}

/** @param {Finding} finding */
export const makeFinding = finding => make('p.finding', make('span', `${finding.text}.`),
  make('b', ...makeEvidenceLink(finding), ...makeCauseLink(finding)));

/** Those with titles, and the evidence for the present metric's findings. */
function listAnswers() {
  const commands = currentFindings().map(({command}) => command);
  return (data.answers || []).filter(({title, command}) => title || commands.includes(command))
    .sort((a, b) => a.position - b.position);
}

function currentAnswer() {
  const answers = listAnswers();
  return answers.find(({command}) => command === state.answer) || answers[0];
}

/** @param {Answer} answer */
function makeChoice(answer) {
  const number = currentFindings().findIndex(({command}) => command === answer.command) + 1;
  const link = makeLink(() => go({answer: answer.command}), answer.title || `Finding ${number}`);
  link.setAttribute('aria-current', String(answer === currentAnswer()));
  return link;
}

function showAnswers() {
  const answer = currentAnswer();
  fill('questions', ...listAnswers().map(makeChoice));
  if (!answer) return;
  const messages = answer.command === 'hpc-report --messages' && data.messages;
  element('messages').hidden = !messages;
  if (messages) paintMessages(messages);
  const findings = currentFindings().filter(({command}) => command === answer.command);
  fill('printed', ...findings.map(({text}) => make('p.finding', `${text}.`)),
    ...makeParts(answer.parts), make('p.note', 'As printed by ', make('code', answer.command)));
}

function startAnswers() {
  const {messages} = data;
  if (messages) addTips('matrix', (x, y) => describeMessages(messages, x, y));
}

/** @param {number} step */
function moveChoice(step) {
  const answers = listAnswers();
  const next = answers[answers.indexOf(currentAnswer()) + step];
  if (next) go({answer: next.command}, 'choosing');
}

/** @type {import('./page.js').View} */
export const answersView = {
  start: startAnswers,
  show: showAnswers,
  focus: 'answer',
  keys: {ArrowLeft: () => moveChoice(-1), ArrowRight: () => moveChoice(1)},
};
