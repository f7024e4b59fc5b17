// Calls to the studio's server.
const token = new URLSearchParams(location.search).get("token") ?? "";
const underWay = new Set();

export class Refusal extends Error {
  constructor(message, kind = null) {
    super(message);
    this.kind = kind;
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
    const { error, kind } = await response.json();
    throw new Refusal(error, kind);
  }
  return response;
}

export const call = async (name, args = {}) => (await post(name, JSON.stringify(args))).json();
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
