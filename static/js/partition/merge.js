// A three-way merge of plans, for when two tabs have each changed the same one.

const same = (a, b) => a === b || identity(a) === identity(b);
const isRecord = (value) => value && typeof value === "object" && !Array.isArray(value);
const identity = (value) =>
  JSON.stringify(value, (_, part) => (isRecord(part) ? Object.entries(part).sort() : part));

// `theirs`, with what changed from `base` to `mine`.
export function merge(base, mine, theirs) {
  if (same(base, mine)) return theirs;
  if ([base, mine, theirs].every(Array.isArray)) return mergeLists(base, mine, theirs);
  if (![mine, theirs].every(isRecord)) return mine;
  const keys = Object.keys({ ...theirs, ...mine });
  const entries = keys.map((key) => [key, merge(base?.[key], mine[key], theirs[key])]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

function mergeLists(...lists) {
  const [base, mine, theirs] = lists.map((list) => new Set(list.map(identity)));
  const kept = lists[2].filter((item) => mine.has(identity(item)) || !base.has(identity(item)));
  const added = lists[1].filter((item) => !base.has(identity(item)) && !theirs.has(identity(item)));
  return [...kept, ...added];
}
