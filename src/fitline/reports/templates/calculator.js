// The what-if calculator: repeats the steps that model/expression.py recorded.
(() => {
  "use strict";
  const expression = JSON.parse(document.getElementById("expression").textContent);
  const form = document.getElementById("calculator");
  const fields = expression.inputs.map((_, place) => document.getElementById(`input-${place}`));
  const DAY = 86400000;

  const OPERATIONS = {
    add: (a, b) => a + b,
    subtract: (a, b) => a - b,
    multiply: (a, b) => a * b,
    divide: (a, b) => a / b,
    power: (a, b) => (a === 1 && !Number.isNaN(b) ? 1 : a ** b),
    negative: (a) => -a,
    absolute: Math.abs,
    sqrt: Math.sqrt,
    exp: Math.exp,
    expm1: Math.expm1,
    log: Math.log,
    log10: Math.log10,
    log1p: Math.log1p,
    log2: Math.log2,
    sin: Math.sin,
    cos: Math.cos,
    floor: Math.floor,
    less: (a, b) => Number(a < b),
    less_equal: (a, b) => Number(a <= b),
    greater: (a, b) => Number(a > b),
    greater_equal: (a, b) => Number(a >= b),
    equal: (a, b) => Number(a === b),
    not_equal: (a, b) => Number(a !== b),
    minimum: Math.min,
    maximum: Math.max,
    unless: (value, doubt) => (Number.isFinite(value) && doubt <= 1 ? value : NaN),
  };

  const tables = {};
  for (const [name, { width, bytes }] of Object.entries(expression.tables)) {
    const buffer = Uint8Array.from(atob(bytes), (character) => character.charCodeAt(0)).buffer;
    tables[name] = { width, numbers: new Float64Array(buffer) };
  }

  function weightedRows({ width, numbers }, values) {
    const total = new Array(width).fill(0);
    for (const [value, row] of expression.terms) {
      for (let j = 0; j < width; j++) total[j] += values[value] * numbers[values[row] * width + j];
    }
    return total;
  }

  function workOut(given) {
    const values = [];
    const leaves = {
      number: (value) => value ?? NaN,
      input: (place) => given[place].number,
      level: (place) => given[place].level,
      sum: (name) => weightedRows(tables[name], values)[0],
      length: (name) => Math.hypot(...weightedRows(tables[name], values)),
    };
    for (const [operation, ...operands] of expression.steps) {
      const leaf = leaves[operation];
      values.push(leaf ? leaf(operands[0]) : OPERATIONS[operation](...operands.map((at) => values[at])));
    }
    return values;
  }

  // Gives the field's value, with a warning or the reason why it has none.
  function read(input, field) {
    if (input.kind === "category") {
      return { level: field.selectedIndex, number: input.numbers[field.selectedIndex] };
    }
    if (field.value.trim() === "") {
      if (input.optional) return { number: NaN };
      if (input.fill === null) return { number: NaN, fault: `No prediction: ${input.name} is empty.` };
      const fill = show(input.fill, input.kind, 6);
      return { number: input.fill, warning: `${input.name} is empty, so it is taken as ${fill}.` };
    }
    const { number, problem } = (input.kind === "number" ? typed.number : typed.moment)(field.value);
    if (problem) return { number: NaN, asRead: "Not read", fault: `No prediction: ${input.name} ${problem}.` };
    const asRead = `Read as ${input.kind === "number" ? number : inWords(number, input.kind)}`;
    if (input.optional || (number >= input.low && number <= input.high)) return { number, asRead };
    const warning = `${input.name} is outside the training range (${input.span}), so this is an extrapolation.`;
    return { number, asRead, warning, isOutside: true };
  }

  // Each box that is out of range is coloured, so many of them share one note.
  function warningsOf(given) {
    const outside = given.filter(({ isOutside }) => isOutside).length;
    if (outside <= 2) return given.map(({ warning }) => warning);
    const others = given.filter(({ isOutside }) => !isOutside).map(({ warning }) => warning);
    return [`${outside} inputs are outside the training range, so this is an extrapolation.`, ...others];
  }

  // On a phone the result sticks to the top of the screen, and grows with its notes.
  function keepInView({ target }) {
    form.style.setProperty("--result-height", `${form.querySelector(".result").offsetHeight}px`);
    if (target === document.activeElement) target.scrollIntoView({ block: "nearest" });
  }

  // The month is named, so that a day and a month in the wrong order are noticed.
  function inWords(days, kind) {
    const moment = new Date(Math.round(days * DAY));
    const day = moment.toLocaleDateString("en-GB", { dateStyle: "medium", timeZone: "UTC" });
    if (kind === "date" && Number.isInteger(days)) return day;
    return `${day}, ${moment.toISOString().slice(-13, -1).replace(".000", "")} UTC`;
  }

  function show(value, kind, digits) {
    if (Number.isNaN(value)) return "–";
    if (kind !== "number" && Math.abs(value) < 7e5) {
      const text = new Date(Math.round(kind === "date" ? value : value * 86400) * (kind === "date" ? DAY : 1000));
      const [day, time] = text.toISOString().split("T");
      return kind === "date" ? day : `${day} ${time.slice(0, 8)} UTC`;
    }
    const size = Math.abs(value);
    const notation = size && (size < 1e-5 || size >= 1e15) ? "scientific" : "standard";
    const whole = notation === "standard" && size >= 1 ? Math.floor(Math.log10(size)) + 1 : 0;
    const options = { notation, maximumSignificantDigits: Math.max(digits, whole), useGrouping: "min2" };
    return value.toLocaleString("en-US", options).replace("E", "e");
  }

  function update() {
    const given = expression.inputs.map((input, place) => read(input, fields[place]));
    const faults = given.map(({ fault }) => fault).filter(Boolean);
    const values = faults.length ? expression.steps.map(() => NaN) : workOut(given);
    const refusal = faults.length ? null : expression.refusals.find(([at]) => !Number.isFinite(values[at]));
    const prediction = Number.isFinite(values[expression.prediction]) ? values[expression.prediction] : NaN;
    // Enough digits to tell the ends of the narrowest interval apart.
    const widths = expression.intervals.map(({ lower, upper }) => values[upper] - values[lower]);
    const needed = 2 + Math.ceil(Math.log10(Math.abs(prediction) / Math.min(...widths.filter((w) => w > 0))));
    const digits = Number.isFinite(needed) ? Math.min(15, Math.max(3, needed)) : 6;
    const put = (id, value) => {
      const element = document.getElementById(id);
      element.dataset.value = value;
      element.textContent = show(value, expression.response_kind, digits);
    };
    put("prediction", prediction);
    for (const { key, lower, upper } of expression.intervals) {
      put(`${key}-lower`, values[lower]);
      put(`${key}-upper`, values[upper]);
    }
    given.forEach(({ fault, warning, asRead = "" }, place) => {
      const field = fields[place];
      field.classList.toggle("doubted", Boolean(fault || warning));
      field.setAttribute("aria-invalid", Boolean(fault));
      const echo = document.getElementById(`read-${place}`);
      if (echo) echo.textContent = field.value === field.defaultValue ? "" : asRead;
    });
    const notes = [...faults, refusal?.[1], ...warningsOf(given)].filter(Boolean);
    const items = notes.map((note) => Object.assign(document.createElement("li"), { textContent: note }));
    document.getElementById("calculator-notes").replaceChildren(...items);
  }

  form.addEventListener("input", update);
  form.addEventListener("input", keepInView);
  form.addEventListener("focusin", keepInView);
  form.addEventListener("submit", (event) => event.preventDefault());
  // The fields are only reset once the event has passed.
  form.addEventListener("reset", () => setTimeout(update));
  window.addEventListener("pageshow", update);
  update();
})();
