// HTCondor's ClassAd library, timed on two files that hold an ad a line.
//   classad match JOBS MACHINES SECONDS   every pair, again and again; prints a digit for each pair
//   classad search JOBS MACHINES          prints the highest rank that each job finds, or "none"
// The first line is the seconds that one round took at the median.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <string>
#include <vector>

#include <classad/classad_distribution.h>

using Ads = std::vector<classad::ClassAd *>;

static Ads readAds(const char *path) {
  Ads ads;
  classad::ClassAdParser parser;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    ads.push_back(parser.ParseClassAd(line, true));
    if (!ads.back()) {
      std::fprintf(stderr, "Line %zu of %s is not an ad.\n", ads.size(), path);
      std::exit(1);
    }
  }
  return ads;
}

static std::string tryAll(const Ads &jobs, const Ads &machines, bool ranks) {
  std::string answers;
  classad::MatchClassAd pair;
  const std::string rankName = "Rank";
  for (auto *job : jobs) {
    pair.ReplaceLeftAd(job);
    std::vector<double> found;
    for (auto *machine : machines) {
      pair.ReplaceRightAd(machine);
      const bool isMatch = pair.symmetricMatch();
      double rank = 0;
      if (!ranks) answers += isMatch ? '1' : '0';
      else if (isMatch) found.push_back(job->EvaluateAttrNumber(rankName, rank) ? rank : 0);
      pair.RemoveRightAd();
    }
    pair.RemoveLeftAd();
    char best[40] = "none";
    if (!found.empty()) std::snprintf(best, sizeof best, "%.17g", *std::max_element(found.begin(), found.end()));
    if (ranks) answers += std::string(best) + " ";
  }
  return answers;
}

int main(int count, char **arguments) {
  // As in HTCondor's daemons: a name that an ad lacks is looked for in the other.
  classad::SetOldClassAdSemantics(true);
  const Ads jobs = readAds(arguments[2]), machines = readAds(arguments[3]);
  double left = count > 4 ? std::stod(arguments[4]) : 0;
  std::vector<double> rounds;
  std::string answers;
  do {
    const auto start = std::chrono::steady_clock::now();
    answers = tryAll(jobs, machines, std::string(arguments[1]) == "search");
    rounds.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  } while ((left -= rounds.back()) > 0);
  std::sort(rounds.begin(), rounds.end());
  std::printf("%.9f\n%s\n", rounds[rounds.size() / 2], answers.c_str());
}
