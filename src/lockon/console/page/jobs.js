// The list of long work: how far each piece is, and its file when it is done.

import { downloadLink, element, make } from "./words.js";

const items = new Map(); // by the job's number

// `onDone` gets the link of each file that has become ready since the last call.
export function showJobs(jobs, { onCancel, onDone }) {
  for (const [number, item] of items) {
    if (jobs.some((job) => job.number === number)) continue;
    item.remove();
    items.delete(number);
  }
  for (const job of jobs) {
    if (!items.has(job.number)) element("jobs").prepend(items.set(job.number, make("li")).get(job.number));
    const item = items.get(job.number);
    const phase = job.stage ? "running" : (job.file ?? job.fault);
    if (item.dataset.phase !== phase) {
      item.dataset.phase = phase;
      item.replaceChildren(...contents(job, onCancel));
      if (!job.stage && job.file) onDone(job, item.firstChild);
    }
    if (job.stage) {
      item.firstChild.textContent = `${job.title}: ${job.stage}`;
      item.querySelector("progress").value = job.share;
    }
  }
}

function contents({ number, title, stage, file, fault }, onCancel) {
  if (stage) return [make("span"), make("button", { textContent: "Cancel", onclick: () => onCancel(number) }), make("progress")];
  return [file ? downloadLink(title, file) : make("span", { textContent: `${title}: ${fault}`, className: "failed" })];
}
