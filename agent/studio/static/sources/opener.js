// The form that opens pages: by address or path, or from the browser's file picker.
import { busy, call, Refusal, upload } from "../api.js";
import { button, fill, h, prose } from "../dom.js";

const PAGE = /\.[sx]?html?$/i;
const KEPT = /\.([sx]?html?|css|png|jpe?g|gif|svg|webp|avif|woff2?|[ot]tf)$/i;

/** `open` gets an address, or the folder that the chosen files were copied to. */
export function opener(open, ...options) {
  const failure = h("p.box.bad", { hidden: true, role: "alert" });
  const address = h("input.grow", {
    ariaLabel: "Address or path",
    placeholder: "https://example.org/list, or a saved page or folder",
    required: true,
    spellcheck: false,
    autofocus: true,
  });
  const submit = h("button.primary", "Open");
  const attempt = async (find) => {
    failure.hidden = submit.disabled = true;
    try {
      await busy("Opening", find().then(open));
    } catch (error) {
      fill(failure, prose(error.message)).hidden = false;
    }
    submit.disabled = false;
  };
  const picker = (label, properties) => {
    const input = h("input", { type: "file", hidden: true, ...properties });
    input.onchange = () => attempt(() => copied([...input.files])).then(() => (input.value = ""));
    return [button(label, () => input.click()), input];
  };
  const onsubmit = (event) => {
    event.preventDefault();
    attempt(async () => address.value);
  };
  return h(
    "form.opener",
    { onsubmit },
    h("div.buttons", address, submit),
    h(
      "div.buttons",
      picker("Choose saved pages", { multiple: true, accept: ".html,.htm,.xhtml,.shtml" }),
      picker("Choose a folder", { webkitdirectory: true }),
      h("span.grow"),
      options,
    ),
    failure,
  );
}

/** Copy pages, with their styles and images, into a new folder of the project. */
async function copied(files) {
  const first = files.find((file) => PAGE.test(file.name));
  if (!first) throw new Refusal("There is no .html file among these. Save the page from a browser as HTML.");
  const wish = first.webkitRelativePath.split("/")[0] || first.name.replace(PAGE, "");
  const folder = await call("upload-folder", { wish });
  for (const file of files.filter(({ name }) => KEPT.test(name))) {
    await upload(`${folder}/${file.webkitRelativePath.replace(/^[^/]*\//, "") || file.name}`, file);
  }
  return folder;
}
