function [answer, watch] = gleaner_reuse(action, detail)
%GLEANER_REUSE Tell whether an Octave process that has made a call is as good as a new one.
%   ANSWER = GLEANER_REUSE('possible', PLAN) says whether that can be told of this project.
%   WATCH = GLEANER_REUSE('watch') begins to watch a new process.
%   GLEANER_REUSE('record') comes straight before each call, and straight after it comes
%   [ANSWER, WATCH] = GLEANER_REUSE('check', WATCH).
%
%   Code can leave something behind only by a declaration, or through a function that is
%   built in or compiled. Octave's profiler lists every function that ran, however it was
%   named or reached. Any that is not known to be harmless counts as having left something.
switch action
    case 'possible'
        answer = is_possible(detail);
    case 'watch'
        answer = struct('checked', 0, 'has_warned', false, 'warnings', warning_state());
    case 'record'
        feval('__profiler_enable__', true);
    case 'check'
        watch = detail;
        try
            feval('__profiler_enable__', false);
            [answer, watch] = check(watch);
        catch
            % The call has changed so much that the check cannot run. That must not cost it its outputs.
            answer = false;
        end
end
end

function answer = is_possible(plan)
% In these cases the driver itself changes something for each call, or code from outside the project may run.
answer = strcmp(plan.task, 'function') && isempty(plan.indexed_files) && ~plan.saves_state ...
    && ~plan.hides_functions && isempty(getenv('OCTAVE_PATH'));
for k = 1:numel(plan.files)
    answer = answer && ~may_keep_state(plan.files{k}, plan.project);
end
end

function answer = may_keep_state(file, project)
% These keep state in ways that the profiler does not see: compiled code, classes, persistent variables, and the
% functions that a script defines. Code that uses the profiler itself must find it unused.
if ~isempty(regexp(file(numel(project) + 1:end), '/@|/PKG_ADD$|\.(oct|mex\w*)$', 'once'))
    answer = true;
elseif strcmp(file(end - 1:end), '.m')
    code = fileread(file);
    code(code > 127) = ' ';
    code = regexprep(code, '^[ \t]*[%#](?![{}])[^\r\n]*', '', 'lineanchors');
    has = @(pattern) ~isempty(regexp(code, pattern, 'once'));
    answer = has('\<(persistent|classdef)\>|\<profile[\s(''"]+(on|off|resume|clear|status|info)\>') ...
        || (has('\<function\>') && ~has('^\s*function\>'));
else
    answer = false;
end
end

function [is_clean, watch] = check(watch)
% The profiler's list only grows, in the order in which functions first ran.
ran = feval('__profiler_data__');
is_clean = isempty(who('global'));
if numel(ran) ~= watch.checked
    names = {ran(watch.checked + 1:end).FunctionName};
    is_clean = is_clean && ~isempty(names) && ~any(cellfun(@is_native, names(~ismember(names, harmless()))));
    watch.has_warned = watch.has_warned || any(strcmp(names, 'warning'));
    watch.checked = numel(ran);
end
if is_clean && watch.has_warned
    is_clean = strcmp(warning_state(), watch.warnings);
end
end

function answer = is_native(name)
answer = exist(name, 'builtin') > 0 || exist(name, 'file') == 3 || strcmp(name, 'profile');
end

function text = warning_state()
% The one function both gives warnings and turns them off.
states = [reshape(warning(), 1, []), cellfun(@(mode) warning('query', mode), {'backtrace', 'quiet', 'verbose'})];
text = [states.identifier states.state];
end

function names = harmless()
% They compute, print or read. The driver sets the random generators, the timer and the last error anew for each call.
names = regexp([ ...
    'abs acos acosh airy all and angle any arg asin asinh atan atan2 atanh besselh besseli besselj besselk ' ...
    'bessely bitand bitor bitshift bitxor cbrt ceil complex conj cos cosh cummax cummin cumprod cumsum dawson ' ...
    'diff dot ellipj eq erf erfc erfcinv erfcx erfi erfinv exp expm1 fix floor gamma gammaln gcd ge gt hypot ' ...
    'imag ldivide le lgamma log log10 log1p log2 lt max min minus mldivide mod mpower mrdivide mtimes ne not ' ...
    'or plus power prod psi rdivide real rem round sign signbit sin sinh sqrt sum sumsq tan tanh times uminus ' ...
    'uplus xor __betainc__ __expint__ __gammainc__ __isprimelarge__ ' ...
    'balance chol chol2inv cholinv cholupdate conv2 convn det eig fft fft2 fftn filter hess ifft ifft2 ifftn ' ...
    'inv inverse kron lsode lu matrix_type norm pinv qr quad quadcc rcond schur sqrtm svd sylvester ' ...
    'rand rande randg randn randp randperm ' ...
    'Inf inf NA NaN nan e eps eye false flintmax i I intmax intmin j J linspace ones pi realmax realmin true ' ...
    'zeros ' ...
    'cat colon columns ctranspose diag end find full horzcat ind2sub ipermute length lookup merge ndims nnz ' ...
    'nth_element numel nzmax permute repelems reshape resize rows size size_equal sizeof sort sparse squeeze ' ...
    'sub2ind subsasgn subsref transpose tril triu vec vertcat __accumarray_max__ __accumarray_min__ ' ...
    '__accumarray_sum__ __accumdim_sum__ __sort_rows_idx__ ' ...
    'cell cell2struct cellslices cellstr char class double int16 int32 int64 int8 logical mat2cell num2cell ' ...
    'numfields rmfield single struct struct2cell typecast uint16 uint32 uint64 uint8 __fieldnames__ ' ...
    'isa isalnum isalpha isargout isbool iscell iscellstr ischar iscolumn iscomplex isdigit isempty isfield ' ...
    'isfinite isfloat isindex isinf isinteger isjava iskeyword islogical islower ismatrix isna isnan isnumeric ' ...
    'isobject isreal isrow isscalar issorted isspace issparse issquare isstring isstruct isupper isvarname ' ...
    'isvector is_function_handle is_dq_string is_sq_string ' ...
    'do_string_escapes lower newline regexp regexpi regexprep sprintf sscanf str2double strcmp strcmpi strfind ' ...
    'strncmp strncmpi strrep strvcat tolower toupper undo_string_escapes upper __u8_validate__ ' ...
    'arrayfun bsxfun builtin cellfun error feval func2str mlock nargin nargout onCleanup rethrow str2func ' ...
    'warning __profiler_enable__ __varval__ ' ...
    'disp display fdisp fflush fprintf fputs printf puts stderr stdout ' ...
    'cputime dlmread exist filesep get getenv getpid gettimeofday load mfilename pwd stat tic time toc ' ...
    'lasterr lastwarn localtime typeinfo who OCTAVE_VERSION __octave_config_info__'], '\S+', 'match');
end
