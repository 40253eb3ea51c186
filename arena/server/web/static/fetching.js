/** One of this arena's pages, parsed, to take parts from. */
export async function fetchPage(path) {
  const response = await fetch(path);
  if (!response.ok) throw new Error(`the arena answered ${response.status}`);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}
