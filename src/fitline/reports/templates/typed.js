// Reading what is typed in a box. A browser's own number box drops the characters that it does not
// expect, so that 3,5 becomes 35. Each reader gives { number }, or { problem } to follow the name.
const typed = (() => {
  "use strict";
  const DAY = 86400000;
  const GROUPED = /^[1-9]\d{0,2}([., '])\d{3}(?:\1\d{3})*$/;
  const NUMBER = /^([+-]?) ?([\d.,' ]*\d[.,]?)(e[+-]?\d+)?$/i;
  const MOMENT = /^(\d{4})-(\d\d?)-(\d\d?)(?:[T ](\d\d?):(\d\d)(?::(\d\d)(\.\d+)?)? ?(?:Z|UTC|([+-]\d\d):?(\d\d))?)?$/i;

  // Undoes typesetting and wide keyboards. Unicode's own normal forms would turn 10² into 102.
  function plain(text) {
    return text
      .replace(/[\uff01-\uff5e]/g, (wide) => String.fromCharCode(wide.charCodeAt(0) - 0xfee0))
      .replace(/[\u2010-\u2013\u2212]/g, "-")
      .replace(/\u2019/g, "'")
      .replace(/[\u200b\u200e\u200f\u202a-\u202e]/g, "")
      .replace(/\s+/g, " ")
      .trim();
  }

  // The digits with a decimal point and no grouping, if `mark` can be their decimal mark.
  function withMark(digits, mark) {
    const [whole, fraction = "", ...more] = digits.split(mark);
    if (more.length || !/^\d*$/.test(fraction) || !(/^\d*$/.test(whole) || GROUPED.test(whole))) return null;
    return `${whole.replace(/\D/g, "")}.${fraction}`;
  }

  function number(text) {
    const [, sign, digits, exponent = ""] = NUMBER.exec(plain(text)) ?? [];
    if (!digits) return { problem: "is not a number" };
    const [byPoint, byComma] = [".", ","].map((mark) => {
      const found = withMark(digits, mark);
      return found === null ? null : Number(sign + found + exponent);
    });
    // The page itself writes decimal points, so 1.234 is not in doubt, but 1,234 is.
    if (byPoint !== null && byComma !== null && digits.includes(",")) {
      return { problem: `could be ${byPoint} or ${byComma}: type one of these` };
    }
    const value = byPoint ?? byComma;
    if (value === null) return { problem: "is not a number" };
    return Number.isFinite(value) ? { number: value } : { problem: "is too large" };
  }

  // Days since 1970 in UTC. The year comes first, since 03/04/2026 has two readings.
  function moment(text) {
    const found = MOMENT.exec(plain(text));
    if (!found) return { problem: "is not a date such as 2026-03-31 or 2026-03-31 14:30" };
    const [year, month, day, hour, minute, second] = found.slice(1, 7).map((part = "") => part.padStart(2, "0"));
    const [fraction = 0, zoneHours = "+00", zoneMinutes = "00"] = found.slice(7);
    const clock = `${year}-${month}-${day}T${hour}:${minute}:${second}`;
    const time = Date.parse(`${clock}${zoneHours}:${zoneMinutes}`);
    // A browser would roll 30 February over into March.
    if (Number.isNaN(time) || !new Date(`${clock}Z`).toISOString().startsWith(clock)) {
      return { problem: "is a date or time that does not exist" };
    }
    return { number: (time + Number(fraction) * 1000) / DAY };
  }

  return { number, moment };
})();
