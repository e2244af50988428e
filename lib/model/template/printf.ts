const CONVERSION = /%%|%([-+ 0#]*)(\d{0,3})(?:\.(\d{0,2}))?(?:ll|l)?([diouxXeEfFgGs])/g;

/** C's `printf` with one argument. Gives `undefined` if the format has no place for it. */
export function printf(format: string, value: bigint | number | string): string | undefined {
  let used = false;
  const text = format.replace(
    CONVERSION,
    (whole, flags: string, width: string, digits: string | undefined, type: string) => {
      if (whole === "%%") return "%";
      used = true;
      const precision = digits === undefined ? undefined : Number(digits);
      if (typeof value === "string" || type === "s") return pad("", String(value).slice(0, precision), flags, +width);
      const sign = value < 0 ? "-" : (/[+ ]/.exec(flags)?.[0] ?? "");
      const body = magnitude(value < 0 ? -value : value, type.toLowerCase(), precision);
      return pad(sign, /[XEFG]/.test(type) ? body.toUpperCase() : body, flags, +width);
    },
  );
  return used ? text : undefined;
}

function pad(sign: string, body: string, flags: string, width: number): string {
  if (flags.includes("-")) return (sign + body).padEnd(width);
  return flags.includes("0") ? sign + body.padStart(width - sign.length, "0") : (sign + body).padStart(width);
}

function magnitude(value: bigint | number, type: string, precision: number | undefined): string {
  if (!Number.isFinite(Number(value))) return Number.isNaN(value) ? "nan" : "inf";
  if (type === "f") return Number(value).toFixed(precision ?? 6);
  if (type === "e") return exponential(Number(value), precision ?? 6);
  if (type === "g") return general(Number(value), precision === 0 ? 1 : (precision ?? 6));
  const whole = typeof value === "bigint" ? value : BigInt(Math.trunc(value));
  return whole.toString(type === "x" ? 16 : type === "o" ? 8 : 10).padStart(precision ?? 0, "0");
}

const exponential = (value: number, digits: number): string =>
  value.toExponential(digits).replace(/e([-+])(\d)$/, "e$10$2");

function general(value: number, digits: number): string {
  const exponent = Number(value.toExponential(digits - 1).split("e")[1]);
  const text =
    exponent < -4 || exponent >= digits
      ? exponential(value, digits - 1)
      : value.toFixed(Math.min(100, digits - 1 - exponent));
  return text.includes(".") ? text.replace(/\.?0*(?=e|$)/, "") : text;
}
