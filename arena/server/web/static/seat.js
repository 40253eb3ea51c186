// The seat page: /play#MATCH/INVITATION in an arena, and /play#INVITATION in a study.

import { call } from "./api.js";
import { play } from "./seat/play.js";
import { showEnding, showIntermission, showTrouble, showWaitForOthers } from "./seat/screens.js";
import { patiently } from "./seat/seat.js";

const flags = document.getElementById("seat").dataset;
const parts = location.hash.slice(1).split("/");

async function inArena([id, invitation = ""]) {
  if (!/^[0-9a-f]{6,64}$/.test(id) || !/^(\d+-[0-9a-f]{32})?$/.test(invitation)) {
    throw new Error("this page needs a whole invitation link. Check that none of it was cut off");
  }
  const describe = () => patiently(() => call("get_match", { match_id: id }, { asGuest: true }));
  const match = await describe();
  if (!match.match_id.startsWith(id)) throw new Error("the arena described another match");
  if (invitation) match.seat = Number.parseInt(invitation);
  const needsToken = "needsToken" in flags && !invitation;
  showEnding(await play(match, { invitation, needsToken, describe }));
}

async function inStudy([invitation]) {
  const ask = (operation) => patiently(() => call(operation, { invitation }, { asGuest: true }));
  let progress = await ask("get_progress");
  for (;;) {
    const ending = progress.match && (await play(progress.match, { invitation, study: progress }));
    progress = ending?.result.progress ?? (await ask("get_progress"));
    await showIntermission(progress, ending);
    showWaitForOthers(progress);
    do progress = await ask("wait_for_match");
    while (progress.left && !progress.is_playing);
  }
}

addEventListener("hashchange", () => {
  // The frame's skip link would take the invitation out of the address.
  if (location.hash === "#main") history.replaceState(null, "", `#${parts.join("/")}`);
  else location.reload();
});
("study" in flags ? inStudy : inArena)(parts).catch(showTrouble);
