// Times what it costs to make each model's fit repeat exactly.
#include "bench/benchmarks.h"

namespace limn {

void bench_deterministic(const Bench& bench) {
  for (const char* model : {"splats", "field", "triangles"}) {
    for (const bool is_deterministic : {false, true}) {
      bench.time_fits(concat(model, is_deterministic ? ", deterministic" : ""), bench.device,
                      Config()
                          .parse("model.otype", model)
                          .set("train.deterministic", is_deterministic ? 1 : 0));
    }
  }
}

}  // namespace limn
