function gleaner_main()
%GLEANER_MAIN Make this job's calls, as gleaner_plan.mat says. Valid in MATLAB and Octave.
%   The project lies in a folder of its own, and the driver's files beside it. The
%   current folder may be either, so the driver uses only absolute paths.
% So that the user's "clear all" leaves it alone. A compiled program does not support mlock.
if ~isdeployed
    mlock;
end
plan = with_absolute_paths(load('gleaner_plan.mat'), pwd);
setenv('GLEANER_JOB_FOLDER', plan.home);
setenv('GLEANER_FOLDER', plan.project);
if exist('OCTAVE_VERSION', 'builtin')
    crash_dumps_octave_core(false);
    warning('off', 'Octave:shadowed-function');
    % A job has no screen. Octave would draw each figure with letters on standard output, after a page of advice.
    set(0, 'DefaultFigureVisible', 'off');
    warning('off', 'Octave:gnuplot-graphics');
end
project = gleaner_project('open', plan);
plan = with_places(plan);
if strcmp(plan.task, 'collate')
    failed = collate(plan, project);
else
    failed = make_calls(plan, project);
end
if all(failed)
    exit(1);
elseif any(failed)
    exit(3);
end
end

function plan = with_absolute_paths(plan, home)
plan.home = home;
for name = {'project', 'start_folder'}
    plan.(name{1}) = [home '/' plan.(name{1})];
end
for name = {'folders', 'files', 'compared_files', 'entry_folders', 'path_folders'}
    plan.(name{1}) = cellfun(@(each) [home '/' each], plan.(name{1}), 'UniformOutput', false);
end
end

function plan = with_places(plan)
% A place is a current folder and a path. Changing it takes longer than many a call, so the driver stays where the calls
% are made, unless a file of the user's could take the place of a function that the driver uses.
hidden = plan.function_names(cellfun(@is_taken, plan.function_names));
plan.hides_functions = ~isempty(hidden);
plan.separator = pathsep;
for name = {'path', 'addpath', 'rmpath', 'pwd'}
    plan.(name{1}) = lasting_handle(name{1});
end
plan.additions = {};
if ~isdeployed
    addpath(plan.home);
    plan.additions = additions_to_path(plan, hidden);
end
if ~plan.hides_functions
    for k = 1:numel(plan.additions)
        addpath(plan.additions{k}{:});
    end
    cd(plan.start_folder);
end
plan.driver_place = struct('folder', pwd, 'path', path());
end

function handle = lasting_handle(name)
% It calls the system's function even if the user has one of that name. Octave looks a handle's function up anew each
% time, and MATLAB's BUILTIN cannot call these, since they are not built in there.
if exist('OCTAVE_VERSION', 'builtin')
    handle = @(varargin) builtin(name, varargin{:});
else
    handle = str2func(name);
end
end

function answer = is_taken(name)
answer = any(exist(name, 'file') == [2 3 6]) || exist(name, 'builtin') > 0;
end

function additions = additions_to_path(plan, hidden)
% The inputs for each call of addpath. At the user's desk, the current folder hides other functions only while it is
% current. So it is on the path only as a last resort after a cd, and not at all if it would hide a function from there.
added = plan.path_folders;
if plan.adds_subfolders
    added = cellfun(@genpath, added, 'UniformOutput', false);
end
is_start = strcmp(plan.entry_folders, plan.start_folder);
hides = any(cellfun(@(name) exist([plan.start_folder '/' name '.m'], 'file'), hidden));
additions = {};
if any(is_start) && ~hides
    additions{end + 1} = {plan.start_folder, '-end'};
end
others = plan.entry_folders(~is_start);
first = [others(:)', added(:)'];
if ~isempty(first)
    additions{end + 1} = {strjoin(first, pathsep)};
end
end

function failed = make_calls(plan, project)
indices = indices_of_job(plan);
calls = gleaner_progress('load', plan, indices);
bytes = bytes_of_outputs(calls);
session = gleaner_session('open', plan, @(index) begin_call(plan, index));
while numel(calls) < numel(indices)
    [made, project, session, bytes] = make_next(plan, project, session, indices(numel(calls) + 1:end), bytes);
    gleaner_progress('save', plan, made{end});
    calls(end + 1:end + numel(made)) = made;
    if strcmp(calls{end}{5}, 'moved') && sum(cellfun(@(each) strcmp(each{5}, 'moved'), calls)) >= most_moved()
        break
    end
end
gleaner_progress('begin', plan, 0);
for index = indices(numel(calls) + 1:end)
    calls{end + 1} = {index, 0, '', struct(), 'unstarted'};
end
failed = cellfun(@(call) ~isempty(call{3}), calls);
save_calls(plan.home, calls, any(failed));
gleaner_progress('remove', plan);
gleaner_project('remove', plan, {'gleaner_state.mat'});
end

function count = most_moved()
% Each has held the job up. After so many, it delivers what it has, and the portal shares out the rest.
count = 3;
end

function indices = indices_of_job(plan)
indices = plan.indices;
if isempty(indices)
    indices = 1:plan.count;
end
first = str2double(getenv('GLEANER_JOB_INDEX')) * plan.pack + 1;
indices = indices(first:min(first + plan.pack - 1, end));
end

function [calls, project, session, bytes] = make_next(plan, project, session, waiting, bytes)
% Makes the first call that is waiting, and perhaps more. Only the last of them can have touched a file.
% One with a verdict was begun in an earlier session, and only its files are left to be put away.
index = waiting(1);
verdict = gleaner_progress('begin', plan, index);
if plan.saves_state
    setenv('GLEANER_CALL_STARTED', sprintf('%.3f', 86400 * now));
end
started = tic;
project = gleaner_project('prepare', plan, project, file_number_of(plan, index));
calls = {};
outputs = struct();
problem = '';
handed_back = '';
prefix = '';
if isempty(verdict)
    [session, calls, outputs, problem] = gleaner_session('call', plan, session, waiting, most_bytes() - bytes);
    index = waiting(numel(calls) + 1);
    bytes = bytes + bytes_of_outputs(calls);
    [outputs, problem, bytes] = within_limit(plan, outputs, problem, bytes);
elseif strcmp(verdict, 'moved')
    fprintf(2, 'Call %d takes much more time or memory than the others. It will get a job of its own.\n', index);
    handed_back = verdict;
    prefix = 'gleaner_calls/';
else
    problem = verdict;
end
% Under another name, so that a rerun in which the call succeeds cannot mix its files with these.
if ~isempty(problem)
    fprintf(2, 'Error in call %d: %s\n', index, problem);
    prefix = 'failed-';
end
project = gleaner_project('put away', plan, project, sprintf('%s/%scall-%d', plan.home, prefix, index));
seconds = toc(started) - sum(cellfun(@(call) call{2}, calls));
calls{end + 1} = {index, seconds, problem, outputs, handed_back};
end

function inputs = begin_call(plan, index)
gleaner_stream(plan.seed, index);
setenv('GLEANER_CALL', sprintf('%d', index));
inputs = inputs_of(plan, index);
% So that a call never finds an earlier one's timer, error or warning.
tic;
lasterr('');
lastwarn('');
end

function save_calls(home, calls, has_failures)
% A rerun that fails only adds files to those of the earlier attempts. So an attempt that fails saves its calls under
% a name of its own, and the portal takes the good calls from all of them.
if has_failures
    [~, name] = fileparts(tempname());
    folder = [home '/gleaner_attempt_' name];
    mkdir(folder);
    save([folder '/gleaner_results.mat'], 'calls', '-v7');
    calls = {};
end
save([home '/gleaner_results.mat'], 'calls', '-v7');
end

function bytes = most_bytes()
% The portal reads a job's results whole, so what would make them too large comes back as a file.
bytes = 200 * 2^20;
end

function bytes = bytes_of_outputs(calls)
bytes = sum(cellfun(@(call) bytes_of(call{4}), calls));
end

function bytes = bytes_of(value)
if exist('OCTAVE_VERSION', 'builtin')
    bytes = sizeof(value);
    return
end
about = whos('value');
bytes = about.bytes;
end

function [outputs, problem, bytes] = within_limit(plan, outputs, problem, bytes)
with_outputs = bytes + bytes_of(outputs);
if with_outputs <= most_bytes()
    bytes = with_outputs;
    return
end
save(fullfile(plan.start_folder, 'outputs.mat'), '-struct', 'outputs', '-v7');
outputs = struct();
problem = 'Its outputs take its job past 200 MB, and are in its outputs.mat. Return less, or pack fewer calls.';
end

function row = row_of(plan, index)
row = floor((index - 1) / plan.repeats) + 1;
end

function number = file_number_of(plan, index)
if isempty(plan.file_numbers)
    number = plan.first_file + index - 1;
else
    number = plan.file_numbers(row_of(plan, index));
end
end

function inputs = inputs_of(plan, index)
inputs = cell(1, numel(plan.values));
for k = 1:numel(inputs)
    column = plan.values{k};
    if isempty(column)
        inputs{k} = index;
    elseif iscell(column)
        inputs{k} = column{row_of(plan, index)};
    else
        inputs{k} = column(row_of(plan, index));
    end
end
end

function failed = collate(plan, project)
stored = load([plan.home '/gleaner_results.mat']);
gleaner_stream(plan.seed, 2^31);
[outputs, problem] = gleaner_call(plan, {stored.results}, true);
fclose('all');
failed = ~isempty(problem);
if failed
    fprintf(2, 'Error in collating: %s\n', problem);
elseif isfield(outputs, 'collated')
    save([plan.home '/collated.mat'], '-struct', 'outputs', '-v7');
end
gleaner_project('put away', plan, project, plan.home);
end
