function gleaner_stream(seed, index)
%GLEANER_STREAM Give the random numbers of one call of a run.
%   GLEANER_STREAM(SEED, INDEX), before a call of your function, repeats on
%   your own computer what call INDEX of the run with that SEED drew.
%   MATLAB and Octave draw different numbers.
if exist('OCTAVE_VERSION', 'builtin')
    % Each of Octave's generators has a state of its own.
    generators = {@rand, @randn, @rande, @randg, @randp};
    for k = 1:numel(generators)
        generators{k}('state', [seed; index; k]);
    end
else
    stream = RandStream('mrg32k3a', 'Seed', seed);
    stream.Substream = index;
    RandStream.setGlobalStream(stream);
end
end
