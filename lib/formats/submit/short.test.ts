import { expect, test } from "vitest";
import { jobsOf, read } from "../testing/read";

const inputs = (count) => Object.fromEntries(Array.from({ length: count }, (_, index) => [`input${index}.mat`, ""]));

test("each job has the files of its index, unpadded and before the extension", () => {
  const text = `executable = p.exe
    input_files = common.txt # for all
    indexed_input_files = input.mat
    indexed_output_files = output.mat, fit.v2.csv, summary
    indexed_stdout = p.out
    stderr = all.err
    indexed_log = p.log
    Total_Jobs = 11`;
  expect(jobsOf({ "job.sub": text, "p.exe": "", "common.txt": "", ...inputs(11) })[10]).toEqual({
    ProcId: 10,
    executable: "p.exe",
    transfer_input_files: ["common.txt", "input10.mat"],
    transfer_output_files: ["output.mat", "fit.v2.csv", "summary"],
    transfer_output_remaps: { "output.mat": "output10.mat", "fit.v2.csv": "fit.v210.csv", summary: "summary10" },
    output: "p10.out",
    error: "all.err",
    log: "p10.log",
  });
});

test("a script is run by its interpreter, on a machine that has one, for at most max_run_time minutes", () => {
  const files = { "job.sub": "R_script = my fit.R\narguments = -n 2\nmax_run_time = 1.5", "my fit.R": "" };
  expect(jobsOf(files)).toMatchObject([
    { executable: "Rscript", arguments: ["my fit.R", "-n", "2"], transfer_input_files: ["my fit.R"] },
  ]);
  expect(["requirements", "allowed_execute_duration"].map((key) => read(files).plan.job(0).text(key))).toEqual([
    "HasR",
    "90",
  ]);
});

test("M5: files counted from 1 for jobs counted from 0 are refused, with the way out", () => {
  const files = { "p.exe": "", "input1.mat": "", "input2.mat": "", "input3.mat": "" };
  const text =
    "executable = p.exe\nindexed_input_files = input.mat\nindexed_output_files = output.mat\ntotal_jobs = 3\n";
  expect(() => read({ ...files, "job.sub": text })).toThrow(
    /input0\.mat does not exist\n.*input3\.mat .*unused.* first_index = 1/,
  );

  const jobs = jobsOf({ ...files, "job.sub": `${text}first_index = 1` });
  expect(jobs.map((job) => [job.transfer_input_files[0], job.transfer_output_remaps["output.mat"]])).toEqual(
    [1, 2, 3].map((index) => [`input${index}.mat`, `output${index}.mat`]),
  );
});

test("M5: a submit file with the same slip is told how to count from 1", () => {
  const files = {
    "p.exe": "",
    "in1.mat": "",
    "in2.mat": "",
    "job.sub": "executable = p.exe\ntransfer_input_files = in$(Process).mat\nqueue 2",
  };
  expect(() => read(files)).toThrow(/in0\.mat does not exist\n.*in2\.mat .*unused.*\$INT\(n\)/);
});

test.each([
  ["executable = p.exe\ntotal_jobs = 1,000", "job.sub:2: total_jobs: expected a whole number"],
  ["executable = p.exe\npython_script = p.py", "job.sub:1: give either python_script or executable"],
])("%j is refused", (text, message) => {
  expect(() => read({ "job.sub": text, "p.exe": "" })).toThrow(message);
});

test("each missing input is reported under the key and the line that name it", () => {
  const text =
    "python_script = p.py\nindexed_input_files = in.csv\ninput_files = model.txt\ntransfer_input_files = extra";
  expect(() => read({ "job.sub": text })).toThrow(
    [
      "job.sub:4: transfer_input_files: extra",
      "job.sub:1: python_script: p.py",
      "job.sub:3: input_files: model.txt",
      "job.sub:2: indexed_input_files: in0.csv",
    ]
      .map((fault) => `${fault} does not exist`)
      .join("\n"),
  );
});
