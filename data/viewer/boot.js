// The page's only plain script. The viewer itself travels deflated, like the data.
import { readBlock } from "./blocks.js";

addEventListener("error", ({ message }) => {
  if (document.body.classList.contains("live")) return;
  const banner = Object.assign(document.createElement("p"), { className: "banner" });
  banner.append(`The viewer could not start; this browser may be too old. ${message}`);
  document.querySelector(".page")?.prepend(banner);
});

const { json: text } = await readBlock("viewer");
const nonce = document.querySelector("style")?.nonce;
document.body.append(
  Object.assign(document.createElement("script"), { type: "module", nonce, text }),
);
