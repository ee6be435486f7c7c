// Binds operators, for limn.Operator and limn.torch.OperatorModule.
#include "limn/operators.h"

#include <algorithm>

#include "apps/python/bindings.h"
#include "compute/cpu_device.h"
#include "config/operator_files.h"
#include "limn/config.h"
#include "operators/catalog.h"

namespace limn::python {
namespace {

// Whether the array called `key` stands in for the file of `link`, which is at `index` in its
// chain.
bool takes_array(const Settings& link, std::size_t index, std::string_view key) {
  // These are in the order of OperatorFile's values.
  constexpr std::array kArguments{"kernel", "mask", "angles", ""};
  const bool has_file = std::ranges::count(link.table(), SettingType::kFile, &Setting::type) > 0;
  return key == concat("operator.", index, ".file") ||
         (has_file && key == kArguments.at(static_cast<int>(operator_kind_of(link).file)));
}

// Parses a spec, gives it the arrays and files that it needs, and resolves its automatic settings.
Settings resolve_spec(const std::string& spec, const Domain& picture,
                      const std::map<std::string, HostFloats>& data) {
  Settings settings = Config().parse("operator", spec).operator_settings();
  for (const auto& [key, array] : data) {
    bool is_used = false;
    for (std::size_t index = 0; Settings * link : links_of(settings)) {
      if (!takes_array(*link, index++, key)) continue;
      link->file() = {concat("(", key, ")"), std::make_shared<Array>(copy_of(array))};
      is_used = true;
    }
    if (!is_used) throw UsageError(key, " does not go with the operator '", spec, "'");
  }
  load_operator_files(settings);
  resolve_for_picture(settings, picture);
  return settings;
}

OperatorRecipe recipe_of_spec(const Settings& settings, const Domain& picture) {
  return {[=](Device& device) { return make_operator(device, settings, picture); }, settings,
          family_of(settings), false, measures_spectrum(settings)};
}

template <typename T>
Tensor<T> tensor_of(const Dense<T>& array) {
  return array.is_valid() ? Tensor<T>{span_of(array), extents_of(array)} : Tensor<T>{};
}

}  // namespace

BoundOperator::BoundOperator(OperatorRecipe given)
    : recipe(std::move(given)), workers(recipe.make) {
  CpuDevice cpu;
  const OperatorPtr made = recipe.make(cpu);
  domain = made->domain().shape;
  range = made->range().shape;
  is_linear = made->is_linear();
}

void bind_operators(nb::module_& module) {
  nb::class_<Shape>(module, "Shape")
      .def(nb::init<int, int, int>(), "width"_a, "height"_a, "channels"_a);
  nb::class_<BoundOperator>(module, "Operator")
      // The arrays in `data` stand in for the spec's files. Their keys are "angles", "kernel" and
      // "mask", or the names that a checkpoint gives such files.
      .def("__init__",
           [](BoundOperator* self, const std::string& spec, Shape slice, int slices,
              const std::map<std::string, HostFloats>& data) {
             const Domain picture =
                 Domain::of_slices(slices, slice, usual_channel_kind(slice.channels));
             new (self) BoundOperator(recipe_of_spec(resolve_spec(spec, picture, data), picture));
           })
      .def("__init__",
           [](BoundOperator* self, Shape slice, int slices, float smoothing) {
             new (self) BoundOperator({[=](Device& device) {
               return make_volume_variation(
                   device, Domain::of_slices(slices, slice, ChannelKind::kData), smoothing);
             }});
           })
      .def_static(
          "of_function",
          [](nb::callable function, Shape picture, Shape measurement, std::string_view family) {
            return new BoundOperator(
                recipe_of_function(std::move(function), picture, measurement, family));
          })
      .def("adjoint",
           [](const BoundOperator& a) { return new BoundOperator(adjoint_of(a.recipe)); })
      .def("fbp", [](const BoundOperator& a) { return new BoundOperator(fbp_of(a.recipe)); })
      .def("after",
           [](const BoundOperator& a, const BoundOperator& b) {
             return new BoundOperator(composition_of(a.recipe, b.recipe));
           })
      .def("plus",
           [](const BoundOperator& a, const BoundOperator& b) {
             return new BoundOperator(sum_of(a.recipe, b.recipe));
           })
      .def("times", [](const BoundOperator& a,
                       float factor) { return new BoundOperator(multiple_of(factor, a.recipe)); })
      .def_prop_ro("complex_sides",
                   [](const BoundOperator& a) {
                     return std::pair(a.recipe.takes_complex, a.recipe.gives_complex);
                   })
      .def_ro("domain", &BoundOperator::domain)
      .def_ro("range", &BoundOperator::range)
      .def("files",
           [](const BoundOperator& self) {
             Arrays files;
             if (self.recipe.settings) save_operator_files(*self.recipe.settings, files);
             return to_numpy(std::move(files));
           })
      .def("remarks",
           [](const BoundOperator& self) {
             return self.recipe.settings ? remarks_on(*self.recipe.settings)
                                         : std::vector<std::string>();
           })
      .def_ro("is_linear", &BoundOperator::is_linear)
      .def("apply",
           [](BoundOperator& self, std::uintptr_t stream, const Dense<const float>& x,
              const Dense<float>& y) {
             self.workers.run(x, stream, [&](Device&, Operator& worker) {
               worker.apply(tensor_of(x), tensor_of(y));
             });
           })
      .def(
          "gradient",
          [](BoundOperator& self, std::uintptr_t stream, const Dense<const float>& x,
             const Dense<const float>& y_gradient, const Dense<float>& x_gradient) {
            self.workers.run(y_gradient, stream, [&](Device&, Operator& worker) {
              worker.gradient(tensor_of(x), tensor_of(y_gradient), tensor_of(x_gradient));
            });
          },
          "stream"_a, "x"_a.none(), "y_gradient"_a, "x_gradient"_a);
}

}  // namespace limn::python
