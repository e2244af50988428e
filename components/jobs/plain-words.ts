const PLAIN: [RegExp, string][] = [
  [/\brequest_memory(?= rules out)/g, "The memory asked for"],
  [/\brequest_cpus(?= rules out)/g, "The number of cores"],
  [/\brequest_disk(?= rules out)/g, "The disk space asked for"],
  [/\brequest_gpus(?= rules out)/g, "The number of GPUs"],
  [/\bHas(Python|R|Octave)(?= rules out)/g, "The need for $1"],
  [/\bOpSys == "WINDOWS"(?= rules out)/g, "The need for Windows"],
  [/\bOpSys (== "LINUX"|=!= "WINDOWS")(?= rules out)/g, "The need for Linux"],
  [/because The /g, "because the "],
  [/: the nearest OpSys is "\w+"/g, ""],
];

/** The conditions that a form writes, in the form's own words. Those that a user wrote stay as they were written. */
export const inPlainWords = (sentence: string): string =>
  PLAIN.reduce((text, [pattern, words]) => text.replace(pattern, words), sentence);
