// The base of tallis.Counters: a tallis_set, and the blocks that are open on it.
//
// Every call keeps the interpreter's lock, so one thread at a time uses a set, as the library asks.
#include "binding.hpp"

#include <pthread.h>

#include <array>

namespace tallis::python {
namespace {

struct Set {
    PyObject head;
    tallis_set* handle;
    long open_blocks;  // it runs while there are any
    long long starts;
    bool follows_one_thread;
    pthread_t starter;
};

PyObject* outcome(const Set* set, tallis_status status) {
    return status == TALLIS_OK ? none() : raise_error(status, tallis_error(set->handle));
}

PyObject* create_set(PyTypeObject* type, PyObject* /*arguments*/, PyObject* /*keywords*/) {
    Reference made{PyType_GenericAlloc(type, 0)};
    if (!made) return nullptr;
    auto* set = reinterpret_cast<Set*>(made.get());
    set->handle = tallis_create();
    return set->handle != nullptr ? made.release() : PyErr_NoMemory();
}

void destroy_set(Set* set) {
    tallis_destroy(set->handle);
    free_instance(&set->head);
}

// A negative number leaves the choice to the environment.
PyObject* configure(Set* set, PyObject* arguments) {
    int scope = 0;
    int method = 0;
    int domain = 0;
    int multiplex = 0;
    int model = 0;
    if (!PyArg_ParseTuple(arguments, "iiipi", &scope, &method, &domain, &multiplex, &model))
        return nullptr;
    tallis_set* const handle = set->handle;
    tallis_status status = TALLIS_OK;
    if (method >= 0) status = tallis_set_method(handle, static_cast<tallis_method>(method));
    if (status == TALLIS_OK) status = tallis_set_scope(handle, static_cast<tallis_scope>(scope));
    if (status == TALLIS_OK) status = tallis_set_domain(handle, static_cast<tallis_domain>(domain));
    if (status == TALLIS_OK) status = tallis_set_multiplexing(handle, multiplex);
    if (status == TALLIS_OK && model >= 0) status = tallis_set_modelling(handle, model);
    set->follows_one_thread = scope != TALLIS_SCOPE_PROCESS;
    return outcome(set, status);
}

template <tallis_status (*Attach)(tallis_set*, int)>
PyObject* attach(Set* set, PyObject* arguments) {
    int target = 0;
    if (!PyArg_ParseTuple(arguments, "i", &target)) return nullptr;
    return outcome(set, Attach(set->handle, target));
}

PyObject* attach_cgroup(Set* set, PyObject* arguments) {
    const char* name = nullptr;
    if (!PyArg_ParseTuple(arguments, "s", &name)) return nullptr;
    return outcome(set, tallis_attach_cgroup(set->handle, name));
}

PyObject* add(Set* set, PyObject* arguments) {
    const char* name = nullptr;
    const char* formula = nullptr;
    if (!PyArg_ParseTuple(arguments, "s|s", &name, &formula)) return nullptr;
    return outcome(set, formula == nullptr ? tallis_add(set->handle, name)
                                           : tallis_add_formula(set->handle, name, formula));
}

PyObject* prepare(Set* set, PyObject* /*unused*/) {
    return outcome(set, tallis_prepare(set->handle));
}

// These two are out of line, so that the counted part of a block has no frame to take down.
[[gnu::noinline]] PyObject* join_running(Set* set) {
    if (set->follows_one_thread && pthread_equal(set->starter, pthread_self()) == 0) {
        return raise_error(TALLIS_CONFLICT,
                           "these counters are following another thread. Fix: give each thread "
                           "its own, or use scope=\"process\".");
    }
    ++set->open_blocks;
    return Py_NewRef(&set->head);
}

[[gnu::noinline]] PyObject* undo_start(Set* set, tallis_status status) {
    set->open_blocks = 0;
    --set->starts;
    outcome(set, status);
    tallis_stop(set->handle);
    Py_DecRef(&set->head);
    return nullptr;
}

// All that can come before the start does.
PyObject* enter_set(Set* set, PyObject* /*unused*/) {
    if (set->open_blocks != 0) return join_running(set);
    set->open_blocks = 1;
    ++set->starts;
    set->starter = pthread_self();
    Py_IncRef(&set->head);
    const tallis_status status = tallis_start(set->handle);
    return status == TALLIS_OK ? &set->head : undo_start(set, status);
}

PyObject* stop(Set* set, PyObject* /*unused*/) {
    tallis_stop(set->handle);
    set->open_blocks = 0;
    release_entrance();
    return none();
}

PyObject* exit_set(Set* set, PyObject* const* /*exception*/, Py_ssize_t /*count*/) {
    if (set->open_blocks <= 1) return stop(set, nullptr);
    --set->open_blocks;
    return none();
}

PyObject* start(Set* set, PyObject* /*unused*/) {
    if (set->open_blocks != 0) return none();
    return Reference{enter_set(set, nullptr)} ? none() : nullptr;
}

PyObject* reset(Set* set, PyObject* /*unused*/) {
    set->starts = set->open_blocks != 0 ? 1 : 0;
    return outcome(set, tallis_reset(set->handle));
}

PyObject* take_snapshot(Set* set, PyObject* /*unused*/) {
    const std::unique_ptr<const tallis_snapshot, void (*)(const tallis_snapshot*)> snapshot{
        tallis_take_snapshot(set->handle), tallis_free_snapshot};
    if (snapshot->status != TALLIS_OK && snapshot->status != TALLIS_INCOMPLETE)
        return raise_error(snapshot->status, snapshot->error);
    Reference rows{PyList_New(0)};
    for (std::size_t index = 0; rows && index < snapshot->count; ++index) {
        const tallis_reading& reading = snapshot->readings[index];
        const Reference row{
            Py_BuildValue("NLsidiN", to_text(reading.name), static_cast<long long>(reading.value),
                          reading.unit, reading.origin, reading.coverage, reading.perturbed,
                          reading.missed != nullptr ? to_text(reading.missed) : none())};
        if (!row || PyList_Append(rows.get(), row.get()) != 0) return nullptr;
    }
    return rows.release();
}

PyObject* describe(Set* set, PyObject* arguments) {
    const char* name = nullptr;
    if (!PyArg_ParseTuple(arguments, "s", &name)) return nullptr;
    tallis_event_info info{};
    const tallis_status status = tallis_describe(set->handle, name, &info);
    if (status != TALLIS_OK) return outcome(set, status);
    return Py_BuildValue("NNsNNNiii", to_text(info.name), to_text(info.description), info.unit,
                         to_text(info.source), to_text(info.formula), to_text(info.refusal),
                         info.origin, info.instant, info.real);
}

PyObject* state(Set* set, PyObject* /*unused*/) {
    return Py_BuildValue("iiL", tallis_is_running(set->handle), tallis_chosen_method(set->handle),
                         set->starts);
}

}  // namespace

PyObject* make_set_type() {
    static std::array methods{
        PyMethodDef{"__enter__", as_method(enter_set), METH_NOARGS, nullptr},
        PyMethodDef{"__exit__", as_method(exit_set), METH_FASTCALL, nullptr},
        PyMethodDef{"start", as_method(start), METH_NOARGS, "Counts on from the present values."},
        PyMethodDef{"stop", as_method(stop), METH_NOARGS, "Holds the values."},
        PyMethodDef{"reset", as_method(reset), METH_NOARGS, "Zeroes the values, running or not."},
        PyMethodDef{"_configure", as_method(configure), METH_VARARGS, nullptr},
        PyMethodDef{"_attach_pid", as_method(attach<tallis_attach_process>), METH_VARARGS, nullptr},
        PyMethodDef{"_attach_tid", as_method(attach<tallis_attach_thread>), METH_VARARGS, nullptr},
        PyMethodDef{"_attach_cpu", as_method(attach<tallis_attach_cpu>), METH_VARARGS, nullptr},
        PyMethodDef{"_attach_cgroup", as_method(attach_cgroup), METH_VARARGS, nullptr},
        PyMethodDef{"_add", as_method(add), METH_VARARGS, nullptr},
        PyMethodDef{"_prepare", as_method(prepare), METH_NOARGS, nullptr},
        PyMethodDef{"_snapshot", as_method(take_snapshot), METH_NOARGS, nullptr},
        PyMethodDef{"_describe", as_method(describe), METH_VARARGS, nullptr},
        PyMethodDef{"_state", as_method(state), METH_NOARGS, nullptr},
        PyMethodDef{}};
    std::array slots{PyType_Slot{Py_tp_new, as_slot(create_set)},
                     PyType_Slot{Py_tp_dealloc, as_slot(destroy_set)},
                     PyType_Slot{Py_tp_methods, methods.data()}, PyType_Slot{}};
    const PyType_Spec spec{"tallis._native.Set", sizeof(Set), 0,
                           Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots.data()};
    return make_block_type(spec);
}

}  // namespace tallis::python
