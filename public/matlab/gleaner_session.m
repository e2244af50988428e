function [session, earlier, outputs, problem] = gleaner_session(action, plan, session, waiting, free_bytes)
%GLEANER_SESSION Make each call so that it leaves nothing behind for the next.
%   SESSION = GLEANER_SESSION('open', PLAN, BEGIN) prepares for a job's calls. BEGIN(INDEX)
%   sets a call up, and gives its inputs.
%   [SESSION, EARLIER, OUTPUTS, PROBLEM] = GLEANER_SESSION('call', PLAN, SESSION, WAITING, FREE_BYTES)
%   makes one or more of the calls WAITING. OUTPUTS and PROBLEM are those of the last. Those
%   before it, EARLIER, succeeded, touched no file, fit into FREE_BYTES and are saved already.
%
%   Octave on Linux makes calls in a process that it then throws away. Elsewhere there
%   is no fork, and what a call may have changed in the session is put back.
if ~isdeployed
    mlock;
end
if strcmp(action, 'open')
    session = open_session(plan, session);
    return
elseif session.forks
    [session, earlier, outputs, problem] = call_in_child(plan, session, waiting, free_bytes);
else
    earlier = {};
    [outputs, problem] = call_and_reset(plan, session.begin(waiting(1)));
end
empty_folder(session.scratch);
end

function session = open_session(plan, begin)
session.begin = begin;
session.forks = strcmp(plan.runtime, 'octave') && isunix();
% A job's temporary folder is also its home. Its calls get one of their own, which can be emptied.
session.scratch = tempname();
mkdir(session.scratch);
cellfun(@(name) setenv(name, session.scratch), {'TMPDIR', 'TEMP', 'TMP', 'HOME'});
if session.forks
    % Asking about a function has Octave read it, once for all the processes.
    cellfun(@nargin, {'gleaner_call', 'gleaner_plain', 'gleaner_stream'});
    session.may_reuse = plan.pack > 1 && gleaner_reuse('possible', plan);
    session.was_short = false;
    session.vain_tries = 0;
end
end

function empty_folder(folder)
if exist('OCTAVE_VERSION', 'builtin')
    confirm_recursive_rmdir(false, 'local');
    entries = readdir(folder);
else
    entries = dir(folder);
end
if numel(entries) ~= 2
    [~, ~] = rmdir(folder, 's');
    [~, ~] = mkdir(folder);
end
end

function [session, earlier, outputs, problem] = call_in_child(plan, session, waiting, free_bytes)
file = [plan.home '/gleaner_call.bin'];
reuses = session.may_reuse && session.was_short && session.vain_tries < most_vain_tries();
fflush(stdout);
[child, reason] = fork();
if child < 0
    error('The call could not be started: %s', reason);
elseif child == 0
    try
        if reuses
            [outputs, problem, is_short] = call_while_clean(plan, session, waiting, free_bytes);
        else
            [outputs, problem] = gleaner_call(plan, session.begin(waiting(1)), false);
            is_short = cputime() < short_seconds();
        end
        fclose('all');
        save('-binary', [file '.part'], 'outputs', 'problem', 'is_short');
        rename([file '.part'], file);
    catch failure
        outputs = struct();
        problem = ['Its outputs cannot be saved: ' failure.message];
        is_short = false;
        save('-binary', file, 'outputs', 'problem', 'is_short');
    end
    % Octave's own way out takes longer than many a call.
    fflush(stdout);
    kill(getpid(), signal_to_kill());
end
[~, status] = waitpid(child);
[~, is_missing] = stat(file);
if is_missing
    outputs = struct();
    problem = early_end(plan, status);
else
    saved = load(file);
    unlink(file);
    outputs = saved.outputs;
    problem = saved.problem;
    session.was_short = saved.is_short;
end
earlier = {};
if reuses
    earlier = gleaner_progress('load', plan, waiting);
    session.vain_tries = isempty(earlier) * (session.vain_tries + 1);
end
end

function seconds = short_seconds()
% Of CPU. Watching slows a loop by a quarter, so for a longer call a new process costs less.
seconds = 0.05;
end

function count = most_vain_tries()
% After so many watched processes in a row have ended with their first call, the job watches no more.
count = 5;
end

function [outputs, problem, is_short] = call_while_clean(plan, session, waiting, free_bytes)
% A new process costs several times as much as a short call. So this one goes on until a call may have left something.
watch = gleaner_reuse('watch');
for k = 1:numel(waiting)
    started = tic;
    cpu_before = cputime();
    inputs = session.begin(waiting(k));
    gleaner_reuse('record');
    [outputs, problem] = gleaner_call(plan, inputs, false);
    [is_clean, watch] = gleaner_reuse('check', watch);
    is_short = cputime() - cpu_before < short_seconds();
    free_bytes = free_bytes - sizeof(outputs);
    if ~is_clean || ~is_short || ~isempty(problem) || free_bytes < 0 || k == numel(waiting)
        return
    end
    fflush(stdout);
    gleaner_progress('save', plan, {waiting(k), toc(started), '', outputs, ''});
    gleaner_progress('begin', plan, waiting(k + 1));
end
end

function number = signal_to_kill()
number = 9;
end

function problem = early_end(plan, status)
checkpoint_code = 85;
if WIFEXITED(status) && WEXITSTATUS(status) == checkpoint_code && plan.saves_state
    exit(checkpoint_code);
elseif WIFEXITED(status)
    problem = sprintf('The code ended Octave, with exit code %d, before its outputs were saved. Use return.', ...
        WEXITSTATUS(status));
elseif WTERMSIG(status) == signal_to_kill()
    % The system does this when memory runs out. The launcher or the agent must see it, so that the call is given more.
    kill(getpid(), signal_to_kill());
else
    problem = sprintf('Octave crashed, with signal %d.', WTERMSIG(status));
end
end

function [outputs, problem] = call_and_reset(plan, inputs)
warnings = warning();
root_data = fieldnames_of(getappdata(0));
environment = cellfun(@getenv, plan.environment, 'UniformOutput', false);
[outputs, problem] = gleaner_call(plan, inputs, true);
cellfun(@setenv, plan.environment, environment);
fclose('all');
diary('off');
format();
warning('on', 'all');
warning(warnings);
lastwarn('');
added = setdiff(fieldnames_of(getappdata(0)), root_data);
for k = 1:numel(added)
    rmappdata(0, added{k});
end
unlock_project(plan);
evalin('base', 'builtin(''clear'', ''variables'')');
clear('global');
clear('functions');
end

function names = fieldnames_of(data)
names = {};
if isstruct(data)
    names = fieldnames(data);
end
end

function unlock_project(plan)
% A function that has called mlock would keep its persistent variables.
for k = 1:numel(plan.locking)
    try
        munlock(plan.locking{k});
    catch
        % It has not been called.
    end
end
end
