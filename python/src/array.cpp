#include "python/src/array.h"

#include "python/src/gil.h"

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#include <numpy/arrayobject.h>

#include <nanobind/stl/vector.h>

#include <cstring>

namespace reaxis::python {
namespace {

static_assert(std::is_same_v<npy_intp, int64_t>);

constexpr int64_t alignment_bytes = 64;

PyArrayObject *numpy(nb::handle array) { return reinterpret_cast<PyArrayObject *>(array.ptr()); }
PyArray_Descr *descr(nb::handle dtype) { return reinterpret_cast<PyArray_Descr *>(dtype.ptr()); }

nb::object checked(PyObject *result) {
  if (!result)
    throw nb::python_error();
  return nb::steal(result);
}

/// Whatever is off the quick path is written in Python.
nb::object helper(const char *name, const auto &...arguments) {
  return call_python("reaxis._arrays", name, nb::make_tuple(arguments...));
}

/// Memory from NumPy, which asks for huge pages, keeps small blocks and reports to tracemalloc.
struct Memory {
  explicit Memory(int64_t bytes) {
    if (__builtin_add_overflow(bytes, alignment_bytes - 1, &bytes))
      throw std::bad_alloc();
    owner = checked(PyArray_SimpleNew(1, &bytes, NPY_UINT8));
    data = PyArray_BYTES(numpy(owner));
    data += -reinterpret_cast<uintptr_t>(data) % alignment_bytes;
  }

  nb::object owner;
  char *data;
};

struct ByteRange {
  explicit ByteRange(const Array &array)
      : begin(static_cast<char *>(array.data())), end(begin + array.element_bytes()) {
    for (size_t axis = 0; axis < array.shape().size(); ++axis) {
      const int64_t reach = (array.shape()[axis] - 1) * array.strides_bytes()[axis];
      (reach < 0 ? begin : end) += reach;
    }
  }

  char *begin, *end;
};

} // namespace

void import_numpy() {
  if (PyArray_ImportNumPyAPI() < 0)
    throw nb::python_error();
}

Array Array::input(nb::handle object) {
  return viewing(PyArray_CheckExact(object.ptr()) ? nb::borrow(object)
                                                  : helper("as_input", object));
}

Array Array::input_on_gpu(nb::handle object, int gpu_index, nb::handle stream) {
  return viewing(call_python("reaxis._cuda", "view", nb::make_tuple(object, gpu_index, stream)));
}

Array Array::viewing(nb::object viewed) {
  Array array(std::move(viewed));
  if (!PyArray_Check(array.object_.ptr())) {
    const nb::object view = array.on_gpu_ = array.object_;
    const auto numbers = [&](const char *name) {
      return nb::cast<std::vector<int64_t>>(view.attr(name));
    };
    array.object_ =
        view_memory(view, reinterpret_cast<void *>(nb::cast<uintptr_t>(view.attr("address"))),
                    view.attr("dtype"), numbers("shape"), numbers("strides").data(),
                    nb::cast<bool>(view.attr("is_writable")));
  }
  if (PyDataType_REFCHK(descr(array.dtype())))
    nb::raise_type_error("arrays of dtype %s hold references to objects, which Reaxis cannot move",
                         name_of(array.dtype()).c_str());
  return array;
}

nb::object Array::launch() const { return on_gpu_ ? on_gpu_.attr("launch") : nb::none(); }

nb::object Array::ask_launch(const char *method, const auto &...arguments) const {
  return call_python("reaxis._cuda", "call_method", nb::make_tuple(launch(), method, arguments...));
}

std::optional<int> Array::gpu_index() const {
  return on_gpu_ ? std::optional(nb::cast<int>(launch().attr("device"))) : std::nullopt;
}

void *Array::stream() const {
  return on_gpu_ ? reinterpret_cast<void *>(nb::cast<uintptr_t>(launch().attr("stream"))) : nullptr;
}

void Array::finish_call() const {
  if (on_gpu_)
    ask_launch("finish");
}

Array Array::output(nb::handle object, nb::handle dtype, const char *name) const {
  Array array = viewing(on_gpu_                            ? ask_launch("view", object, name, true)
                        : PyArray_CheckExact(object.ptr()) ? nb::borrow(object)
                                                           : helper("as_output", object));
  if (!same_dtype(array.dtype(), dtype))
    nb::raise_type_error("out has dtype %s, but the result has dtype %s",
                         name_of(array.dtype()).c_str(), name_of(dtype).c_str());
  if (PyArray_FailUnlessWriteable(numpy(array.object_), name) != 0)
    throw nb::python_error();
  return array;
}

Array Array::allocate(nb::handle dtype, std::span<const int64_t> shape) const {
  if (on_gpu_)
    return viewing(ask_launch("allocate", dtype, std::vector(shape.begin(), shape.end())));
  int64_t bytes = PyDataType_ELSIZE(descr(dtype));
  for (const int64_t extent : shape)
    if (__builtin_mul_overflow(bytes, extent, &bytes))
      throw std::bad_alloc();
  const Memory memory(bytes);
  return Array(view_memory(memory.owner, memory.data, dtype, shape, nullptr));
}

nb::handle Array::dtype() const {
  return reinterpret_cast<PyObject *>(PyArray_DESCR(numpy(object_)));
}

void *Array::data() const { return PyArray_DATA(numpy(object_)); }

int64_t Array::element_bytes() const { return PyArray_ITEMSIZE(numpy(object_)); }

std::span<const int64_t> Array::shape() const {
  return {PyArray_SHAPE(numpy(object_)), size_t(PyArray_NDIM(numpy(object_)))};
}

std::span<const int64_t> Array::strides_bytes() const {
  return {PyArray_STRIDES(numpy(object_)), shape().size()};
}

bool Array::is_row_major() const { return PyArray_IS_C_CONTIGUOUS(numpy(object_)); }

Tensor Array::tensor(DType type, std::span<const int64_t> shape) const {
  if (!is_half_byte(type))
    return tensor(type);
  const int64_t bytes = PyArray_NBYTES(numpy(object_)), wanted = stored_shape(type, shape).front();
  if (bytes != wanted || !is_row_major())
    throw nb::value_error(("the 4-bit elements take " + std::to_string(wanted) +
                           " contiguous bytes, but the array " +
                           (bytes == wanted ? "is not contiguous" : "has " + std::to_string(bytes)))
                              .c_str());
  return {data(), type, shape.size(), shape.data(), nullptr};
}

bool Array::may_overlap(const Array &other) const {
  if (PyArray_SIZE(numpy(object_)) == 0 || PyArray_SIZE(numpy(other.object_)) == 0)
    return false;
  const ByteRange mine(*this), theirs(other);
  return std::less()(mine.begin, theirs.end) && std::less()(theirs.begin, mine.end);
}

Array Array::snapshot() const {
  const ByteRange range(*this);
  const Memory memory(range.end - range.begin);
  without_gil([&] { std::memcpy(memory.data, range.begin, range.end - range.begin); });
  char *origin = memory.data + (static_cast<char *>(data()) - range.begin);
  return Array(view_memory(memory.owner, origin, dtype(), shape(), strides_bytes().data()));
}

std::string whole(std::string text) {
  if (text.find('\0') != std::string::npos)
    throw nb::value_error("embedded null character");
  return text;
}

bool same_dtype(nb::handle left, nb::handle right) {
  return left.is(right) || PyArray_EquivTypes(descr(left), descr(right));
}

nb::object numpy_dtype(DType type) {
  constexpr const char *kinds[] = {"void",        "bool",   "int",     "uint",
                                   "float",       "bfloat", "complex", "float8_e4m3fn",
                                   "float8_e5m2", "uint",   "uint",    "uint"};
  return call_python("reaxis._dlpack", "dtype_of",
                     nb::make_tuple(kinds[REAXIS_DTYPE_KIND(type)], REAXIS_DTYPE_BYTES(type)));
}

nb::str name_of(nb::handle dtype) {
  return nb::borrow<nb::str>(call_python("builtins", "str", nb::make_tuple(dtype)));
}

nb::object view_memory(nb::handle owner, void *data, nb::handle dtype,
                       std::span<const int64_t> shape, const int64_t *strides_bytes,
                       bool writable) {
  nb::object array = checked(
      PyArray_NewFromDescr(&PyArray_Type, descr(dtype.inc_ref()), int(shape.size()), shape.data(),
                           strides_bytes, data, writable ? NPY_ARRAY_WRITEABLE : 0, nullptr));
  if (PyArray_SetBaseObject(numpy(array), owner.inc_ref().ptr()) != 0)
    throw nb::python_error();
  return array;
}

} // namespace reaxis::python
