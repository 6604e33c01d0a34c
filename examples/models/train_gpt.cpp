// Trains the GPT with Adam on a text file, and then lets it write.
#include <unistd.h>

#include <chrono>
#include <cinttypes>
#include <cmath>
#include <cstdio>
#include <span>

#include "command_line.h"
#include "gpt_trainer.h"
#include "text.h"

namespace {

using namespace models;

constexpr Int kSampleLength = 400;

void train(GptTrainer& trainer, const Text& text, Int steps, std::mt19937& random) {
  // A terminal gets one line that changes, and a log gets a line now and then.
  const bool is_terminal = isatty(STDOUT_FILENO);
  const auto start = std::chrono::steady_clock::now();
  for (Int step = 1; step <= steps; ++step) {
    const float loss = trainer.step(text.random_pieces(trainer.size.batch, random));
    const bool stays = step == 1 || step % 100 == 0 || step == steps;
    if (!stays && !is_terminal) continue;
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    std::printf("step %" PRId64 " of %" PRId64 ": loss %6.3f, %.0f s%c", step, steps, loss, elapsed.count(),
                stays ? '\n' : '\r');
    std::fflush(stdout);
  }
}

Int draw_next(const GptTrainer& trainer, std::span<const Int> tokens, std::mt19937& random) {
  const auto context = tokens.last(std::min<std::size_t>(tokens.size(), trainer.size.context));
  const auto logits = gpt::logits(argument(trainer.net.slots, trainer.net.weights), trainer.size.heads, context);
  Vector odds(logits[context.size() - 1]);
  const float top = *std::max_element(odds.begin(), odds.end());
  for (float& each : odds) each = std::exp(each - top);
  return std::discrete_distribution<Int>(odds.begin(), odds.end())(random);
}

}  // namespace

int main(int count, char** words) try {
  if (count < 2 || count > 3) throw std::runtime_error("usage: train_gpt TEXT_FILE [STEPS]");
  const Int steps = count > 2 ? parse_count("STEPS", words[2]) : 2000;
  GptSize size{};
  const Text text(words[1], size.context + 1);
  size.vocabulary = std::ssize(text.characters);
  std::printf("%zu characters, of %zu kinds\n", text.tokens.size(), text.characters.size());

  std::mt19937 random;
  GptTrainer trainer(size, random);
  train(trainer, text, steps, random);

  std::vector<Int> sample = {text.tokens.front()};
  while (std::ssize(sample) < kSampleLength) sample.push_back(draw_next(trainer, sample, random));
  std::printf("\n");
  for (const Int token : sample) std::fputs(text.characters[token].c_str(), stdout);
  std::printf("\n");
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
