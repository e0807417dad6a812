// Turns the conditions that are chosen from menus into an expression, and such an expression back into conditions.
// Only the server evaluates expressions. One that was not made of these conditions is edited as text.

/**
 * What an expression is about.
 * @typedef {object} Subject
 * @property {"item" | "text" | "restaurant"} name
 * @property {Map<string, Api.PropertyType>} fields
 * @property {boolean} [hasAnchor] whether a request can name an item to compare with
 */

/**
 * @typedef {object} Condition
 * @property {string} field
 * @property {string} test the label of one of the tests for the field's type
 * @property {string} value as it is typed
 * @property {string} [factor] in a boost, what the score of an item that meets the condition is multiplied by
 */

/**
 * @typedef {object} Test
 * @property {string} label
 * @property {string} template an expression, in which F is the field, A the same field of the anchor, and V the value
 * @property {"number" | "text" | "date" | "days"} [input] the sort of value that it takes, if any
 */

/** @type {Test[]} */
const presenceTests = [
  { label: "has a value", template: "F != nil" },
  { label: "has no value", template: "F == nil" },
];

/**
 * A test that says "not" gives its field a default. An item that lacks the field would otherwise fail it.
 * @type {Record<Api.PropertyType, Test[]>}
 */
const testsByType = {
  number: [
    { label: "is above", template: "F > V", input: "number" },
    { label: "is at least", template: "F >= V", input: "number" },
    { label: "is below", template: "F < V", input: "number" },
    { label: "is at most", template: "F <= V", input: "number" },
    { label: "is", template: "F == V", input: "number" },
    { label: "is not", template: "((F != V) ?? true)", input: "number" },
    { label: "is above the page's item's", template: "(anchor == nil || F > A)" },
    { label: "is below the page's item's", template: "(anchor == nil || F < A)" },
    ...presenceTests,
  ],
  text: [
    { label: "is", template: "F == V", input: "text" },
    { label: "is not", template: '(F ?? "") != V', input: "text" },
    { label: "contains", template: "lower(F) contains lower(V)", input: "text" },
    { label: "is the page's item's", template: "(anchor == nil || F == A)" },
    ...presenceTests,
  ],
  boolean: [
    { label: "is yes", template: "F == true" },
    { label: "is not yes", template: "(F ?? false) == false" },
    ...presenceTests,
  ],
  time: [
    { label: "is in the last", template: 'F > now() - V * duration("24h")', input: "days" },
    { label: "is on or after", template: "F >= V", input: "date" },
    { label: "is before", template: "F < V", input: "date" },
    ...presenceTests,
  ],
  list: [
    { label: "includes", template: "V in F", input: "text" },
    { label: "does not include", template: "V not in (F ?? [])", input: "text" },
    { label: "shares one with the page's item", template: "(anchor == nil || any(F, # in A))" },
  ],
};

/** Words of the expression language, which cannot follow a dot. */
const RESERVED = /^(and|or|not|in|matches|contains|startsWith|endsWith|let|if|else|true|false|nil)$/;

/**
 * The tests that suit a field.
 * @param {Subject} subject
 * @param {string} field
 */
export function testsFor(subject, field) {
  const tests = testsByType[subject.fields.get(field) ?? "text"];
  return tests.filter((test) => subject.hasAnchor || !test.template.includes("anchor"));
}

/**
 * @param {string} owner
 * @param {string} field
 */
function reference(owner, field) {
  const isPlain = /^[A-Za-z_]\w*$/.test(field) && !RESERVED.test(field);
  return isPlain ? `${owner}.${field}` : `${owner}[${JSON.stringify(field)}]`;
}

/**
 * The text of a test before its value and after it.
 * @param {Subject} subject
 * @param {string} field
 * @param {Test} test
 */
function around(subject, field, test) {
  /** @param {string} part */
  const fillIn = (part) =>
    part.replace(/\b[FA]\b/g, (letter) => reference(letter === "F" ? subject.name : "anchor", field));

  const [before = "", after = ""] = test.template.split("V").map(fillIn);
  return { before, after };
}

/** @param {Test} test */
function takesNumber(test) {
  return test.input === "number" || test.input === "days";
}

/**
 * Returns "" for a condition that still lacks its value.
 * @param {Subject} subject
 * @param {Condition} condition
 */
function writeCondition(subject, { field, test: label, value }) {
  const test = testsFor(subject, field).find((candidate) => candidate.label === label);
  const typed = value.trim();
  if (!test || (test.input && !typed)) return "";

  const { before, after } = around(subject, field, test);
  if (!test.input) return before;

  const literal = JSON.stringify(takesNumber(test) ? Number(typed) : typed);
  return `${before}${literal}${after}`;
}

/**
 * @param {Subject} subject
 * @param {string} text
 * @returns {Condition | undefined}
 */
function readCondition(subject, text) {
  for (const field of subject.fields.keys()) {
    for (const test of testsFor(subject, field)) {
      const { before, after } = around(subject, field, test);
      const literal = text.slice(before.length, text.length - after.length);
      const condition = { field, test: test.label, value: test.input ? textOf(literal) : "" };

      // A date box can show only a day, and would lose the rest of a time.
      const fitsItsBox = test.input !== "date" || /^\d{4}-\d\d-\d\d$/.test(condition.value);
      if (fitsItsBox && writeCondition(subject, condition) === text) return condition;
    }
  }

  return undefined;
}

/**
 * The text or the number that a literal stands for, or "" if it is neither.
 * @param {string} literal
 */
function textOf(literal) {
  try {
    return String(JSON.parse(literal) ?? "");
  } catch {
    return "";
  }
}

/**
 * A way of joining conditions into an expression.
 * @typedef {object} RuleForm
 * @property {(subject: Subject, conditions: Condition[]) => string} write leaves out those that lack a value
 * @property {(subject: Subject, expression: string) => Condition[] | undefined} read undefined if menus cannot show it
 */

/**
 * Returns the conditions only if all were read.
 * @param {(Condition | undefined)[]} conditions
 */
function allOrNothing(conditions) {
  return conditions.every((condition) => condition !== undefined) ? conditions : undefined;
}

/**
 * A filter, whose conditions must all hold.
 * @type {RuleForm}
 */
export const filterForm = {
  write(subject, conditions) {
    const written = conditions.map((condition) => writeCondition(subject, condition));
    return written.filter(Boolean).join(" && ");
  },

  read(subject, expression) {
    const parts = expression ? expression.split(" && ") : [];
    return allOrNothing(parts.map((part) => readCondition(subject, part)));
  },
};

/**
 * A boost, which is the product of a factor for each condition. With several, each gets a default, since one missing
 * factor would make the whole product missing.
 * @type {RuleForm}
 */
export const boostForm = {
  write(subject, conditions) {
    const factors = conditions.flatMap((condition) => {
      const written = writeCondition(subject, condition);
      return written && condition.factor ? [`${written} ? ${Number(condition.factor)} : 1`] : [];
    });

    return factors.length === 1 ? factors.join("") : factors.map((factor) => `((${factor}) ?? 1)`).join(" * ");
  },

  read(subject, expression) {
    const several = /^\(\((.*)\) \?\? 1\)$/s.exec(expression)?.[1]?.split(") ?? 1) * ((");
    const factors = several ?? (expression ? [expression] : []);

    const conditions = factors.map((text) => {
      const [, written = "", factor = ""] = /^(.*) \? (\d+(?:\.\d+)?) : 1$/s.exec(text) ?? [];
      const condition = written ? readCondition(subject, written) : undefined;
      return condition && { ...condition, factor };
    });
    return allOrNothing(conditions);
  },
};

/**
 * What the expressions about a dataset's items, texts or restaurants can use: its properties, and then the fields that
 * every record has.
 * @param {Subject["name"]} name
 * @param {Api.Settings | undefined} settings
 * @returns {Subject}
 */
export function subjectOf(name, settings) {
  /** @type {Record<Subject["name"], Record<string, Api.PropertyType>>} */
  const fields = {
    item: { ...settings?.items?.properties, categories: "list", title: "text", id: "text" },
    text: { ...settings?.texts.properties, name: "text" },
    restaurant: { ...settings?.restaurants.properties, name: "text", id: "text" },
  };

  return { name, fields: new Map(Object.entries(fields[name])) };
}
