// Software that an admin says a machine has, as its ad shows it.

import { type AdTexts, quoteString } from "@/lib/classad";

/** What an agent advertises when it finds the same software for itself. */
export const ATTRIBUTES_OF_SOFTWARE: Record<string, [string, ...string[]]> = {
  matlab: ["HasMatlab", "HAS_MATLAB"],
  octave: ["HasOctave"],
  python: ["HasPython"],
  r: ["HasR"],
  openmpi: ["HasOpenMPI", "HasMPI"],
  mpich: ["HasMPICH", "HasMPI"],
};

/** A name may have a path and a version, as ARC's runtime environments do: `APPS/BIO/BLAST-2.2`. */
export function softwareAttributes(names: string[]): AdTexts {
  const known = names.flatMap((name) => {
    const bare = name.toLowerCase().replace(/^.*\/|-\d.*$/g, "");
    return Object.hasOwn(ATTRIBUTES_OF_SOFTWARE, bare) ? (ATTRIBUTES_OF_SOFTWARE[bare] ?? []) : [];
  });
  return {
    ...Object.fromEntries(known.map((attribute) => [attribute, "true"])),
    ...(names.length > 0 && { Software: quoteString(names.join(",")) }),
  };
}
