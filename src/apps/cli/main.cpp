// The entry point of the limn program.
#include "apps/cli/commands.h"
#include "compute/cpu_device.h"

namespace limn {
namespace {

int run_command(const Options& options) {
  const std::shared_ptr<void> thread_limit = limit_cpu_threads(options.threads);
  switch (options.command) {
    case Command::kFit: return fit(options);
    case Command::kRender: return render(options);
    case Command::kExport: return export_parameters(options);
    case Command::kApply: return apply(options);
    case Command::kCompare: return compare(options);
    case Command::kInfo: return info(options);
    case Command::kBench: return bench(options);
    case Command::kDecoder: return write_decoder(options);
    case Command::kDoctor: return doctor(options);
    case Command::kView: break;
  }
  return view(options);
}

}  // namespace
}  // namespace limn

int main(int argc, char** argv) { return limn::run_program(argc, argv, limn::run_command); }
