// Binds Trainer, for limn.fit(), limn.load() and the pictures of limn.torch.
#include "apps/python/fit_setup.h"
#include "config/config_text.h"
#include "limn/model_kind.h"
#include "limn/surfaces.h"
#include "limn/triangle_renderer.h"
#include "train/scores.h"

namespace limn::python {
namespace {

// A device, and the lock under which fits take turns on it.
struct SharedDevice {
  std::mutex mutex;
  std::unique_ptr<Device> device;
};

// The fits that a thread makes on a GPU share one stream, and so one cache of memory. Otherwise
// each would allocate its workspace afresh, and then keep it for as long as it lives.
std::shared_ptr<SharedDevice> device_for_fit(const std::string& name, const Request& request) {
  thread_local std::map<std::string, std::weak_ptr<SharedDevice>> gpus;
  // An operator object may run Python, which could then wait for the lock that its fit holds.
  const bool may_share = !request.recipe;
  std::shared_ptr<SharedDevice> shared = may_share ? gpus[name].lock() : nullptr;
  if (shared) return shared;
  shared = std::make_shared<SharedDevice>();
  shared->device = open_device(name, request.threads).device;
  if (may_share && shared->device->is_cuda()) gpus[name] = shared;
  return shared;
}

// A trainer and its device. Each call releases the GIL, so that other Python threads run.
class BoundFit {
 public:
  BoundFit(const std::string& device, const std::function<std::unique_ptr<Trainer>(Device&)>& make,
           const Request& request = {}) {
    const GilReleased released;
    const CudaStateGuard guard;
    const std::shared_ptr<SharedDevice> shared = device_for_fit(device, request);
    const std::lock_guard lock(shared->mutex);
    trainer_ = make(*shared->device);
    shared_ = shared;
  }
  BoundFit(const BoundFit&) = delete;
  BoundFit& operator=(const BoundFit&) = delete;
  ~BoundFit() {
    const CudaStateGuard guard;
    const std::shared_ptr<SharedDevice> shared = std::move(shared_);
    const std::lock_guard lock(shared->mutex);
    trainer_ = nullptr;
  }

  // What the user should be told of the image, which Python takes once.
  std::vector<std::string> remarks;

  // Calls `work(trainer)`, one thread at a time. `work` must not touch Python objects.
  template <typename Work>
  auto with(Work work) {
    const GilReleased released;
    const std::lock_guard lock(shared_->mutex);
    const CudaStateGuard guard;
    return work(*trainer_);
  }

 private:
  std::shared_ptr<SharedDevice> shared_;
  std::unique_ptr<Trainer> trainer_;
};

// The name, width, minimum and maximum of each group of numbers in a row of parameters.
auto columns_of(Trainer& trainer) {
  std::vector<std::tuple<std::string, int, float, float>> result;
  const FitView fit = trainer.fit_view();
  if (const auto columns = model_kind_of(fit.settings.model).columns) {
    for (const ParameterColumn& column : columns(fit.settings, fit.domain))
      result.emplace_back(column.name, column.width, column.min, column.max);
  }
  return result;
}

// Binds `work(trainer)` as a method or a property.
template <typename Work>
auto on_trainer(Work work) {
  return [work](BoundFit& fit) { return fit.with(work); };
}

// Binds the functions that make a Fit.
void bind_factories(nb::module_& module) {
  module.def(
      "fit_array",
      [](const std::string& device, const HostFloats& array, int bit_depth, const Request& request,
         const HostFloats& weights, const std::string& axes, bool is_complex) {
        std::vector<std::string> remarks;
        auto* fit = new BoundFit(
            device,
            [&](Device& on) {
              Image image = image_from(array, bit_depth, axes);
              if (is_complex) image.channel_kind = ChannelKind::kComplex;
              // The caller knows what the channels of its own array are.
              remarks = image.frames > 1 ? remarks_on(image) : image.notes;
              return begin_fit(on, std::move(image), request, weights);
            },
            request);
        fit->remarks = std::move(remarks);
        return fit;
      },
      "device"_a, "array"_a, "bit_depth"_a, "request"_a, "weights"_a.none(), "axes"_a = "",
      "is_complex"_a = false);
  module.def(
      "fit_file",
      [](const std::string& device, const Path& path, const Request& request,
         const HostFloats& weights, const std::string& axes, const std::string& layer) {
        std::vector<std::string> remarks;
        auto* fit = new BoundFit(
            device,
            [&](Device& on) {
              Input input = read_input(path, {axes, layer});
              if (const auto* image = std::get_if<Image>(&input)) remarks = remarks_on(*image);
              return begin_fit(on, std::move(input), request, weights);
            },
            request);
        fit->remarks = std::move(remarks);
        return fit;
      },
      "device"_a, "path"_a, "request"_a, "weights"_a.none(), "axes"_a = "", "layer"_a = "");
  module.def("fit_mesh", [](const std::string& device, const HostFloats& vertices,
                            const nb::ndarray<const int, nb::c_contig, nb::device::cpu>& faces,
                            const Request& request) {
    const Mesh mesh{copy_of(vertices).values, {faces.data(), faces.data() + faces.size()}};
    return new BoundFit(
        device, [&](Device& on) { return begin_fit(on, distance_volume(mesh), request, {}); },
        request);
  });
  module.def("resume", [](const std::string& device, const nb::bytes& checkpoint,
                          const Request& request) {
    const std::string_view bytes(checkpoint.c_str(), checkpoint.size());
    return new BoundFit(
        device, [&](Device& on) { return begin_fit(on, decode_checkpoint(bytes), request, {}); },
        request);
  });
  module.def("read_config", [](const Path& path) { return as_utf8(read_config_file(path)); });
  module.def("load", [](const std::string& device, const Path& path) {
    return new BoundFit(device, [&](Device& on) {
      Input input = load_input(path);
      if (std::holds_alternative<Image>(input))
        throw UsageError(path.string(), " is an image, not a saved fit; use limn.fit()");
      return open_trainer(on, std::move(input));
    });
  });
  module.def("from_checkpoint", [](const std::string& device, const nb::bytes& checkpoint) {
    const std::string_view bytes(checkpoint.c_str(), checkpoint.size());
    return new BoundFit(device,
                        [&](Device& on) { return open_trainer(on, decode_checkpoint(bytes)); });
  });
}

}  // namespace

void bind_fits(nb::module_& module) {
  module.attr("SHARP_SIGMA") = TriangleOptions().sigma;

  nb::class_<Request>(module, "Request")
      .def(
          "__init__",
          [](Request* self, std::string json, std::vector<std::string> assignments,
             const BoundOperator* measurement, std::int64_t packed_bytes, int threads,
             const nb::bytes& start) {
            new (self)
                Request{std::move(json),
                        std::move(assignments),
                        measurement != nullptr ? std::optional(measurement->recipe) : std::nullopt,
                        packed_bytes,
                        threads,
                        {start.c_str(), start.size()}};
          },
          "json"_a, "assignments"_a, "measurement"_a.none(), "packed_bytes"_a, "threads"_a,
          "start"_a);

  const auto figures = [](const StepStats& at) {
    return std::tuple(at.step, at.seconds, at.loss, at.psnr);
  };
  nb::class_<BoundFit>(module, "Fit")
      .def("advance", on_trainer([figures](Trainer& trainer) {
             StepStats latest = trainer.advance(INT32_MAX).back();
             latest.step = trainer.steps();
             return figures(latest);
           }))
      .def("measure",
           on_trainer([figures](Trainer& trainer) { return figures(trainer.measure()); }))
      .def("psnr", on_trainer([](Trainer& trainer) {
             // On a logarithmic scale, the PSNR of the plain values would say nothing.
             return trainer.problem().scale().knee > 0 ? trainer.measure().psnr : psnr_of(trainer);
           }))
      .def("take_notes",
           [](BoundFit& fit) {
             std::vector<std::string> notes = std::exchange(fit.remarks, {});
             for (std::string& note : fit.with(std::mem_fn(&Trainer::take_notes)))
               notes.push_back(std::move(note));
             // A note may hold a file's name, which need not be UTF-8.
             nb::list texts;
             for (const std::string& note : notes)
               texts.append(nb::steal(PyUnicode_DecodeFSDefault(note.c_str())));
             return texts;
           })
      .def("retarget_to_own_render", on_trainer(retarget_to_own_render))
      .def("release_workspace", on_trainer([](Trainer& trainer) { trainer.release_workspace(); }))
      .def_prop_ro("finished",
                   on_trainer([](Trainer& trainer) { return trainer.schedule().finished; }))
      .def_prop_ro("steps", on_trainer([](Trainer& trainer) { return trainer.steps(); }))
      .def_prop_ro("seconds", on_trainer([](Trainer& trainer) { return trainer.seconds(); }))
      .def_prop_ro("fraction_done",
                   on_trainer([](Trainer& trainer) { return trainer.schedule().fraction_done(); }))
      .def_prop_ro("device", on_trainer([](Trainer& trainer) { return trainer.device().id(); }))
      .def_prop_ro("config",
                   on_trainer([](Trainer& trainer) { return trainer.resolved_config().to_json(); }))
      .def_prop_ro("warnings",
                   on_trainer([](Trainer& trainer) { return trainer.config().warnings(); }))
      .def_prop_ro("shape", on_trainer([](Trainer& trainer) {
                     return std::tuple(trainer.domain().slice().height, trainer.shape().width,
                                       trainer.shape().channels);
                   }))
      .def_prop_ro("slices", on_trainer([](Trainer& trainer) {
                     return trainer.problem().blank_picture().slices;
                   }))
      .def("evaluate",
           [](BoundFit& fit, const HostFloats& points) {
             return to_numpy(fit.with([&](Trainer& trainer) {
               const Buffer<float> where(trainer.device(), copy_of(points).values);
               const Extents sides{std::ssize(where) / 3, trainer.shape().channels};
               Buffer<float> values(trainer.device(), sides[0] * sides[1]);
               trainer.evaluate(where.span(), values.span());
               return Array{sides, values.download()};
             }));
           })
      .def("surface",
           [](BoundFit& fit, int resolution) {
             Mesh mesh =
                 fit.with([&](Trainer& trainer) { return extract_surface(trainer, resolution); });
             const Extents sides{std::ssize(mesh.vertices) / 3, 3};
             return std::pair(to_numpy(Array{sides, std::move(mesh.vertices)}),
                              nb::bytes(mesh.faces.data(), mesh.faces.size() * sizeof(int)));
           })
      .def("surface_scores", on_trainer([](Trainer& trainer) {
             const SurfaceScores scores = SurfaceScores::of(trainer);
             return std::pair(scores.iou, scores.chamfer);
           }))
      .def_prop_ro("color_channels",
                   on_trainer([](Trainer& trainer) { return trainer.domain().color_channels(); }))
      .def_prop_ro("columns", on_trainer(columns_of))
      .def_prop_ro("scale", on_trainer([](Trainer& trainer) {
                     const Scale scale = trainer.problem().scale();
                     return std::tuple(scale.range.low, scale.range.high, scale.knee);
                   }))
      .def("render",
           [](BoundFit& fit, int height, int width) {
             Image image = fit.with([&](Trainer& trainer) {
               const Shape own = trainer.shape();
               return trainer.render(
                   {width, height, 0, 0, 1.0 * width / own.width, 1.0 * height / own.height});
             });
             return to_numpy(Array{{height, width, image.shape.channels}, std::move(image.values)});
           })
      .def("arrays",
           [](BoundFit& fit) { return to_numpy(fit.with(std::mem_fn(&Trainer::export_arrays))); })
      .def("state",
           [](BoundFit& fit) { return to_numpy(fit.with(std::mem_fn(&Trainer::model_state))); })
      .def("checkpoint",
           [](BoundFit& fit) {
             const std::string bytes =
                 fit.with([](Trainer& trainer) { return encode_checkpoint(trainer.checkpoint()); });
             return nb::bytes(bytes.data(), bytes.size());
           })
      .def("rebuilt",
           [](BoundFit& fit, const std::vector<std::string>& assignments,
              const std::map<std::string, HostFloats>& given) {
             Arrays arrays;
             for (const auto& [name, array] : given) arrays[name] = copy_of(array);
             const std::string bytes = fit.with([&](Trainer& trainer) {
               return rebuilt_checkpoint(trainer, assignments, arrays);
             });
             return nb::bytes(bytes.data(), bytes.size());
           })
      .def("save_preview",
           [](BoundFit& fit, const Path& path) {
             fit.with([&](Trainer& trainer) { save_preview(trainer, path); });
           })
      .def("adopt",
           [](BoundFit& fit, const HostFloats& parameters) {
             fit.with([&](Trainer& trainer) { trainer.adopt(copy_of(parameters).values); });
           })
      .def("save", [](BoundFit& fit, const Path& path, std::int64_t packed_bytes) {
        fit.with([&](Trainer& trainer) { save(trainer, path, packed_bytes); });
      });
  bind_factories(module);
}

}  // namespace limn::python
