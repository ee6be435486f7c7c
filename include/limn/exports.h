// Writes a fit for other programs. The file's extension decides the format.
#pragma once

#include "limn/exporter.h"
#include "limn/trainer.h"

namespace limn {

// The formats that every model has. ModelKind::exporters holds the others.
const std::vector<Exporter>& common_exporters();

// Whether some model exports to the path's extension.
bool is_named_as_an_export(const Path& path);
// Throws UsageError unless one does.
void require_export_extension(const Path& path);
// The exporter that writes `path` for this config's model. Throws UsageError if there is none.
const Exporter& exporter_for(const Config& config, const Path& path);
// Whether the exporter is a common one or the model's own, and accepts these settings.
bool can_export(const Config& config, const Exporter& exporter);
// A sentence that lists every extension, for --help.
std::string export_help();

// These return the file's bytes, and leave the fit as it was. An .lmz file, or the one inside a web
// page, takes at most `packed_bytes`, unless that is 0. They throw UsageError if the format cannot
// hold the fit.
std::string exported(Trainer& trainer, const Exporter& exporter, std::int64_t packed_bytes = 0);
// `name` is ExportSource::name.
std::string exported(Trainer& trainer, const Exporter& exporter, std::int64_t packed_bytes,
                     const std::string& name);
std::string exported(Trainer& trainer, const Path& path, std::int64_t packed_bytes = 0);

}  // namespace limn
