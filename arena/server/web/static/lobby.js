// Adds copy buttons and automatic refreshing to pages that also work without a script.

import { addCopyButton } from "./copy.js";
import { fetchPage } from "./fetching.js";

const EVERY_MS = 3000;

const changing = () => document.querySelector("[data-refresh]");

/** Replacing a part would take the focus or a selection from whoever is using it. */
const isInUse = (part) =>
  part.contains(document.activeElement) || (!getSelection().isCollapsed && getSelection().containsNode(part, true));

async function refresh() {
  const page = await fetchPage(location.href);
  const old = changing();
  const fresh = page.getElementById(old.id);
  if (fresh && !fresh.isEqualNode(old) && !isInUse(old)) old.replaceWith(fresh);
}

document.querySelectorAll(".snippet").forEach(addCopyButton);
while (changing()) {
  await new Promise((resolve) => setTimeout(resolve, EVERY_MS));
  if (!document.hidden) await refresh().catch(() => {}); // the next try may find the arena back
}
