// Sound files, which the fuzzers spoil.

/** What the descriptions refer to. */
export const FILES: Record<string, string> = {
  ...Object.fromEntries(["run", "data", "in0.txt", "in1.txt", "in2.txt", "sub/a.dat"].map((path) => [path, "x\n"])),
  "items.csv": "alpha, 1\nbeta, 2\n",
  "common.sub": "request_memory = 1 GB\n",
  "node.sub": "executable = run\narguments = $(x) $(JOB) $(RETRY)\noutput = $(JOB).out\nqueue\n",
  "inner.dag": "JOB X node.sub\nJOB Y node.sub\nPARENT X CHILD Y\n",
};

export const SUBMIT_FILES = [
  `executable = run
include : common.sub
n = $(Process) * 2 + 1
arguments = "$(name) '$INT(n,%03d) x' $REAL(n,%.2f) $CHOICE(Step,a,b) $SUBSTR(name,1,2) $Fn(name) $$(OpSys:none) $$([Cpus+1])"
environment = "A=1 B='$ENV(HOME) $RANDOM_INTEGER(1,9,2) $RANDOM_CHOICE(x,y)'"
if defined name
  request_cpus = 2
elif version >= 8.1
  request_disk = 2GB
else
  request_gpus = 1
endif
transfer_input_files = in$(Step).txt, data
transfer_output_files = out.txt
transfer_output_remaps = "out.txt = out.$(Cluster).$(Process)"
queue 2 name, size from [0:2:1] items.csv
`,
  `executable = run
requirements = OpSys == "LINUX" && Memory > 100
rank = KFlops / 1000
periodic_hold = JobStatus == 2 && time() - JobCurrentStartDate > 30
periodic_hold_reason = strcat("after ", NumJobStarts)
periodic_hold_subcode = 3
periodic_release = NumHolds < 3
on_exit_remove = ExitCode == 0
checkpoint_exit_code = 85
allowed_job_duration = 3600
concurrency_limits = matlab:2
+Project = "x"
queue file matching files in*.txt, sub/*.dat
`,
  "universe = parallel\nexecutable = run\nmachine_count = 2\noutput = out.$(Node)\nqueue\nmachine_count = 1\nqueue\n",
  "executable = run\nrequest_ranks = 4\nranks_per_node = 2\nmemory_per_rank = 100 MB\nrequest_walltime = 1:30:00\nqueue\n",
];

export const SHORT_DESCRIPTIONS = [
  `executable = run
input_files = data # for all
indexed_input_files = in.txt
indexed_output_files = output.mat, summary
indexed_stdout = p.out
stderr = all.err
indexed_log = p.log
total_jobs = 3
`,
  "python_script = run\narguments = 1 2\nindexed_input_files = in.txt\nfirst_index = 1\nmemory = 2\ntotal_jobs = 2\n",
];

export const XRSL = [
  `&(executable="run")(arguments="a b" 'c' ^*d*^)(* a comment *)
(rsl_substitution=("TOP" "sub"))(inputFiles=("data" "")("a.dat" $(TOP)#"/a.dat"))
(outputFiles=("out.txt" "")("/" ""))(stdout=out)(join=yes)(jobName="one")
(wallTime="1 hour, 30 minutes")(memory=2000)(disk=500)(environment=("A" "1"))
(|(architecture="x86_64")(runTimeEnvironment>="APPS/BIO/BLAST-2.2"))
`,
  "+(&(executable=run)(count=4)(countPerNode=2)(cpuTime=PT2H))\n(&(executable=run)(stdin=data)(rerun=2)(priority=60))\n",
];

export const DAGS = [
  `JOB A node.sub
JOB B node.sub DIR . NOOP
JOB C {
  executable = run
  arguments = $(x)
}
VARS ALL_NODES x="1 \\"2\\" $(JOB)"
VARS B APPEND y="2" +z="3"
PARENT A CHILD B C
SCRIPT PRE A run $JOB $RETRY
SCRIPT DEFER 4 60 POST B run $RETURN
RETRY A 3 UNLESS-EXIT 2
PRIORITY C 5
CATEGORY A heavy
MAXJOBS heavy 2
ABORT-DAG-ON C 7 RETURN 1
PRE_SKIP A 9
FINAL Z node.sub
`,
  "SPLICE S inner.dag\nSUBDAG EXTERNAL T inner.dag\nINCLUDE inner.dag\nPARENT S CHILD T\nPARENT T \\\n CHILD X\nDONE X\n",
];

export const TABLES = [
  'dose,name,file\n1.5,"a, b",in0.txt\n2e3,"say ""x""",in1.txt\n',
  "\ufeffSpring run\r\n\r\nDose (mg);Seed\r\n1,5;1.000\r\n2,25;2.000\r\n;;\r\n",
  "sep=|\na|b\n1|2\n",
  "x\ty\n1 000\t50%\n-3\t\n",
];

export const TIMETABLES = [
  "\ufeffSpring term\r\n\r\nModule;End time;Start_Time;Day of week;Room\r\nStatistics, I;13.30;09.00;Mon, Wed;lab\r\n",
  "Day,Time\nMon-Fri,9-1:30pm\nTue,22:00 – 02:00\n",
  "Date,Start,Duration (min)\n2027-03-22,09:00,90\n23/03/2027,2 PM,1:30\n24 March 2027,0900,60\n46470,0.375,45\n",
  "Day,Start,End,Start date,End date\nMon,9:00,11:00,2027-03-01,2027-06-30\n",
];

export const CALENDARS = [
  `BEGIN:VCALENDAR
BEGIN:VTIMEZONE
TZID:Campus
BEGIN:STANDARD
DTSTART:19701025T020000
TZOFFSETFROM:+0100
TZOFFSETTO:+0000
RRULE:FREQ=YEARLY;BYDAY=-1SU;BYMONTH=10
END:STANDARD
END:VTIMEZONE
BEGIN:VEVENT
UID:1
DTSTART;TZID=Campus:20270308T090000
DURATION:PT1H30M
RRULE:FREQ=WEEKLY;INTERVAL=2;COUNT=6;BYDAY=MO,WE;WKST=SU
EXDATE;TZID=Campus:20270322T090000
LOCATION:lab
END:VEVENT
BEGIN:VEVENT
UID:1
RECURRENCE-ID;RANGE=THISANDFUTURE:20270310T090000Z
DTSTART:20270311T090000Z
DTEND:20270311T100000Z
END:VEVENT
END:VCALENDAR
`,
  `BEGIN:VCALENDAR
BEGIN:VEVENT
DTSTART;TZID=America/New_York:20270301T090000
DTEND;TZID=America/New_York:20270301T110000
RRULE:FREQ=MONTHLY;BYMONTHDAY=1,-1;BYSETPOS=1;BYHOUR=9;UNTIL=20270901T000000Z
RDATE;VALUE=PERIOD:20270402T090000Z/PT1H
END:VEVENT
BEGIN:VEVENT
DTSTART;VALUE=DATE:20270322
RRULE:FREQ=DAILY;COUNT=3
STATUS:CONFIRMED
END:VEVENT
END:VCALENDAR
`,
];

export const TRACES = [
  "; Computer: Gleaner\n1 0 5 100 2 -1 -1 2 200 -1 1 1 -1 -1 1 1 -1 -1\n2 10.5 0 60 4 -1 -1 4 -1 -1 0 2 -1 -1 -1 -1 -1 -1 ; late\n",
];

export const USER_LOGS = [
  "000 (012.007.000) 2030-01-07 09:30:00 Job submitted from host: <portal>\n...\n012 (012.007.000) 01/07 09:31:00 Job was held.\n\tCode 1\n...\n",
];

export const MATLAB_SOURCES = [
  `function [y, z] = fit(x, ~, varargin)
%{
a block
%}
arguments
  x (1,1) double = 3
end
a = [x' 'it''s' "b % c"]; % a comment
y = helper(x, ...
  2);
load('data.mat'); figure; rng(1); z = input("?");
end
function r = helper(a, b), r = a + b; end
`,
  "clear all; cd C:\\data\nfor k = 1:10\n  total = fit(k);\nend\nsave results total\n",
];

export const VALUE_LISTS = [
  "1:10",
  "0:0.25:1, 5",
  "[1 2 3]",
  "linspace(0, 1, 5)",
  "logspace(-2, 2, 5)",
  "{'a', \"b\", [1 2]}",
  "1 to 9 by 2",
  'a, "b, c"',
  "1..5",
];
