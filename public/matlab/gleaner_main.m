function gleaner_main()
%GLEANER_MAIN Make this job's calls, as gleaner_plan.mat says. Valid in MATLAB and Octave.
%   Every function here starts with gleaner_, or it would hide one of the user's.
mlock; % So that the user's "clear all" leaves it alone.
plan = load('gleaner_plan.mat');
plan.home = pwd;
setenv('GLEANER_FOLDER', plan.home);
if gleaner_is_octave()
    crash_dumps_octave_core(false);
    warning('off', 'Octave:shadowed-function');
end
if ~isdeployed
    addpath(plan.home);
    for k = 1:numel(plan.folders)
        addpath(fullfile(plan.home, plan.folders{k}));
    end
end
if strcmp(plan.task, 'collate')
    failed = gleaner_collate(plan);
else
    failed = gleaner_make_calls(plan);
end
if all(failed)
    exit(1);
elseif any(failed)
    exit(3);
end
end

function failed = gleaner_make_calls(plan)
first = str2double(getenv('GLEANER_JOB_INDEX')) * plan.pack + 1;
last = min(first + plan.pack - 1, plan.count);
progress = struct('calls', {{}}, 'bytes', 0, 'inputs', {gleaner_names_here()});
if exist('gleaner_progress.mat', 'file')
    progress = load('gleaner_progress.mat');
end
for index = first + numel(progress.calls):last
    if plan.saves_state
        save('gleaner_progress.mat', '-struct', 'progress', '-v7');
    end
    [progress.calls{end + 1}, progress.bytes] = gleaner_within_limit(gleaner_make_call(plan, index), progress.bytes);
    gleaner_put_away(index, progress.inputs);
end
calls = progress.calls;
save('gleaner_results.mat', 'calls', '-v7');
gleaner_remove('gleaner_progress.mat');
gleaner_remove('gleaner_state.mat');
failed = cellfun(@(call) ~isempty(call{3}), calls);
end

function [call, bytes] = gleaner_within_limit(call, bytes)
% The portal reads a job's results whole, so what would make them too large comes back as a file.
outputs = call{4};
about = whos('outputs');
if bytes + about.bytes <= 200 * 2^20
    bytes = bytes + about.bytes;
    return
end
save('outputs.mat', '-struct', 'outputs', '-v7');
call(3:4) = {'Its outputs take its job past 200 MB, and are in its outputs.mat. Return less, or pack fewer calls.', struct()};
fprintf(2, 'Error in call %d: %s\n', call{1}, call{3});
end

function gleaner_forget(gleaner_functions)
% Apart from the driver's variables, which "clear" would take if they had the name of a function.
clear('global');
if ~isempty(gleaner_functions)
    clear(gleaner_functions{:});
end
end

function call = gleaner_make_call(plan, index)
% A call sees nothing of the one before, so that packing changes no result.
gleaner_forget(plan.own_functions);
gleaner_copy_indexed_files(plan, index);
gleaner_stream(plan.seed, index);
setenv('GLEANER_CALL', sprintf('%d', index));
setenv('GLEANER_CALL_STARTED', sprintf('%.3f', 86400 * now));
[outputs, problem] = deal(struct(), '');
started = tic;
try
    if strcmp(plan.task, 'script')
        outputs = gleaner_run_script(plan.entry, plan.inputs, gleaner_inputs_of(plan, index));
    else
        outputs = gleaner_run_function(plan.entry, plan.outputs, gleaner_inputs_of(plan, index));
    end
    outputs = gleaner_plain(outputs);
catch failure
    [outputs, problem] = deal(struct(), gleaner_report(failure, sprintf('call %d', index)));
end
call = {index, toc(started), problem, outputs};
cd(plan.home);
gleaner_save_figures();
for k = 1:numel(plan.indexed_files)
    gleaner_remove(plan.indexed_files{k});
end
end

function inputs = gleaner_inputs_of(plan, index)
row = floor((index - 1) / plan.repeats) + 1;
inputs = cell(1, numel(plan.values));
for k = 1:numel(inputs)
    column = plan.values{k};
    if isempty(column)
        inputs{k} = index;
    elseif iscell(column)
        inputs{k} = column{row};
    else
        inputs{k} = column(row);
    end
end
end

function outputs = gleaner_run_function(entry, names, inputs)
names = names(~strcmp(names, 'varargout') | numel(names) == 1);
values = cell(1, numel(names));
if isempty(names)
    feval(entry, inputs{:});
else
    [values{:}] = feval(entry, inputs{:});
end
outputs = struct();
for k = 1:numel(names)
    outputs.(names{k}) = values{k};
end
end

function gleaner_outputs = gleaner_run_script(gleaner_entry, gleaner_names, gleaner_values)
% Only names are evaluated, and the portal has checked that they are nothing more.
for gleaner_k = 1:numel(gleaner_names)
    eval([gleaner_names{gleaner_k} ' = gleaner_values{gleaner_k};']);
end
eval(gleaner_entry);
if ~exist('gleaner_names', 'var')
    gleaner_names = {};
end
gleaner_left = setdiff(who(), [gleaner_names, {'ans'}]);
gleaner_left = gleaner_left(~strncmp(gleaner_left, 'gleaner_', 8));
gleaner_outputs = struct();
for gleaner_k = 1:numel(gleaner_left)
    gleaner_outputs.(gleaner_left{gleaner_k}) = eval(gleaner_left{gleaner_k});
end
end

function value = gleaner_plain(value)
% Objects cannot be moved from one MAT-file to another, so they become what both programs can load.
if isnumeric(value) || islogical(value) || ischar(value)
    return
elseif iscell(value)
    value = cellfun(@gleaner_plain, value, 'UniformOutput', false);
elseif isstruct(value)
    names = fieldnames(value);
    for k = 1:numel(value)
        for n = 1:numel(names)
            value(k).(names{n}) = gleaner_plain(value(k).(names{n}));
        end
    end
elseif isa(value, 'function_handle')
    value = func2str(value);
elseif isa(value, 'table')
    value = gleaner_plain(table2struct(value, 'ToScalar', true));
elseif any(strcmp(class(value), {'string', 'categorical', 'datetime', 'duration'}))
    value = cellstr(value);
    if isscalar(value)
        value = value{1};
    end
else
    fprintf(2, 'A %s cannot go into results.mat. Save it to a file of its own.\n', class(value));
    value = ['(' class(value) ')'];
end
end

function problem = gleaner_report(failure, where)
place = '';
for k = numel(failure.stack):-1:1
    [folder, name, ending] = fileparts(failure.stack(k).file);
    own = strncmp(folder, getenv('GLEANER_FOLDER'), numel(getenv('GLEANER_FOLDER'))) || isdeployed;
    if own && ~isempty(name) && ~strncmp(name, 'gleaner_', 8)
        place = sprintf('%s%s:%d: ', name, ending, failure.stack(k).line);
    end
end
problem = [place regexprep(strtrim(failure.message), '\s+', ' ')];
if isempty(problem)
    problem = 'An error without a message';
end
fprintf(2, 'Error in %s: %s\n', where, problem);
end

function gleaner_copy_indexed_files(plan, index)
for k = 1:numel(plan.indexed_files)
    [folder, name, ending] = fileparts(plan.indexed_files{k});
    % Not copyfile, which in Octave hands the names to a shell.
    source = fopen(fullfile(folder, sprintf('%s%d%s', name, plan.first_file + index - 1, ending)), 'r');
    copy = fopen(plan.indexed_files{k}, 'w');
    while ~feof(source)
        fwrite(copy, fread(source, 2^24, '*uint8'));
    end
    fclose(source);
    fclose(copy);
end
end

function gleaner_save_figures()
figures = flipud(get(0, 'Children'));
for k = 1:numel(figures)
    try
        print(figures(k), '-dpng', sprintf('figure-%d.png', k));
    catch failure
        fprintf(2, 'Figure %d could not be saved: %s\n', k, failure.message);
    end
    delete(figures(k));
end
end

function gleaner_put_away(index, inputs)
% What the call has written goes into a folder of its own.
names = gleaner_names_here();
names = names(~ismember(names, inputs) & ~strncmp(names, 'gleaner_', 8) & ~strncmp(names, 'call-', 5));
if isempty(names)
    return
end
folder = sprintf('call-%d', index);
mkdir(folder);
for k = 1:numel(names)
    if gleaner_is_octave()
        rename(names{k}, fullfile(folder, names{k}));
    else
        movefile(names{k}, folder);
    end
end
end

function failed = gleaner_collate(plan)
stored = load('results.mat');
gleaner_stream(plan.seed, 2^31);
failed = false;
try
    if nargout(plan.entry) == 0
        feval(plan.entry, stored.results);
    else
        collated = gleaner_plain(feval(plan.entry, stored.results));
        save(fullfile(plan.home, 'collated.mat'), 'collated', '-v7');
    end
catch failure
    failed = ~isempty(gleaner_report(failure, 'collating'));
end
cd(plan.home);
gleaner_save_figures();
end

function names = gleaner_names_here()
if gleaner_is_octave()
    names = readdir('.');
else
    entries = dir();
    names = {entries.name};
end
end

function gleaner_remove(name)
if gleaner_is_octave()
    [~, ~] = unlink(name);
elseif exist(fullfile(pwd, name), 'file')
    delete(name);
end
end

function answer = gleaner_is_octave()
answer = exist('OCTAVE_VERSION', 'builtin') > 0;
end
