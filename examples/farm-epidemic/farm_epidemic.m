function [farms_hit, last_day] = farm_epidemic(days_to_cull, farms, save_seconds)
%FARM_EPIDEMIC One outbreak among farms that infect their neighbours.
%   An infected farm is culled after DAYS_TO_CULL. The loop saves its state
%   every SAVE_SECONDS, so an evicted call carries on where it was. The map and
%   the rates are made up.
if nargin < 3
    save_seconds = 600;
end
kilometres = 3 * sqrt(farms);
state = struct('day', 0, 'place', kilometres * rand(farms, 2), 'infected_on', inf(farms, 1));
state.infected_on(1:5) = 0;
state = gleaner_resume(state);

infectious = find(state.day - state.infected_on >= 0 & state.day - state.infected_on < days_to_cull);
while ~isempty(infectious)
    pressure = zeros(farms, 1);
    for source = infectious'
        squared = (state.place(:, 1) - state.place(source, 1)).^2 + (state.place(:, 2) - state.place(source, 2)).^2;
        pressure = pressure + 0.12 ./ (1 + squared / 4).^1.5;
    end
    state.day = state.day + 1;
    state.infected_on(isinf(state.infected_on) & rand(farms, 1) < 1 - exp(-pressure)) = state.day;
    infectious = find(state.day - state.infected_on >= 0 & state.day - state.infected_on < days_to_cull);
    gleaner_checkpoint(state, save_seconds);
end
farms_hit = sum(isfinite(state.infected_on));
last_day = state.day;
end
