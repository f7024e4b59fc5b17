// Calls to the studio's server.
import { ask } from "./notices.js";
import { inOurWords } from "./wording.js";

const token = new URLSearchParams(location.search).get("token") ?? "";
const underWay = new Set();

export class Refusal extends Error {
  constructor(message, kind = null, answer = null) {
    super(message);
    Object.assign(this, { kind, answer });
  }
}

async function post(path, body) {
  let response;
  try {
    response = await fetch(`/api/${path}`, { method: "POST", headers: { "X-Skipto-Token": token }, body });
  } catch {
    throw new Refusal("The studio has stopped. Run `skipto studio` again: your labels are kept.");
  }
  if (response.status === 403) throw new Refusal(await response.text());
  if (!response.ok) {
    const { error, kind, answer } = await response.json();
    throw new Refusal(error, kind, answer);
  }
  return response;
}

export const call = async (name, args = {}) => (await post(name, JSON.stringify(args))).json();

/** Ask the user a question that the server raised. Resolves to whether to go ahead. */
export const agrees = async (question) => Boolean(await ask("Go ahead?", inOurWords(question.message), question.answer));

/** A command's arguments, with one more of its questions answered. */
export const agreeing = (args, question) => ({ ...args, agreed: [...(args.agreed ?? []), question.answer] });

/** Call a command that may ask first. Resolves to whether it was carried out. */
export async function callAsking(name, args) {
  try {
    await call(name, args);
  } catch (error) {
    if (error.kind !== "question") throw error;
    return (await agrees(error)) && callAsking(name, agreeing(args, error));
  }
  return true;
}

export const callForFile = async (name, args) => (await post(name, JSON.stringify(args))).blob();
export const upload = (name, file) => post(`upload?name=${encodeURIComponent(name)}`, file);

/** Say in the top bar what is being done until `promise` settles. */
export async function busy(doing, promise) {
  const task = { doing };
  const show = () => (document.getElementById("busy").textContent = [...underWay].at(-1)?.doing ?? "");
  underWay.add(task);
  show();
  try {
    return await promise;
  } finally {
    underWay.delete(task);
    show();
  }
}
