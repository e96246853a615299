/* PyTorch's tensors as operands and as results.
 *
 * The extension is not linked to PyTorch. When the first tensor is met, fusel/_torch/tensors.py hands it the
 * functions of PyTorch's that it needs, and from then on a call on CPU tensors runs no Python code. */
#ifndef PYTHON_TENSOR_H
#define PYTHON_TENSOR_H

#include "python/extension/frame.h"

/* `_core.connect_torch(hooks)`, which takes those functions in a dict. */
PyObject *tensor_connect(PyObject *module, PyObject *hooks);

/* Whether an object is a Tensor or a Parameter, and not of a subclass of one. It never raises. */
bool tensor_is_plain(PyObject *object);

/* Finds out whether PyTorch is tracing, or has a dispatch mode. */
bool tensor_is_recording(bool *answer);
/* Must come before the operands are read. It makes PyTorch's promotion, default dtype and threads those of
 * the call, refuses a call that PyTorch would forbid, and sets `needs_autograd`. While PyTorch is recording,
 * it sets `is_recorded`, and returns false with no exception. */
bool tensor_check_call(frame *work, bool will_run);
/* Releases the handles that tensor_check_call has opened, whether or not it succeeded. Until then they also
 * make PyTorch's other calls on those tensors quicker, since it need not count a reference to the Python
 * object. */
void tensor_close_handles(frame *work);
/* Fills in a frame's operand from the tensor in its slot. An MPS tensor also chooses the call's device.
 * For a wrapper of `torch.func` it sets `needs_autograd`, and returns false with no exception. */
bool tensor_read(frame *work, size_t index);
/* Must come before any other thread can run. That thread could give a tensor another storage, as in
 * `t.data = u`, and the old one has to live on until the call ends. */
bool tensor_hold_storages(frame *work);

/* The number of elements of a tensor that requires grad while grad mode is on, or else -1. It never raises.
 */
int64_t tensor_count_differentiated(PyObject *tensor);

/* Whether another tensor has the same storage. It never raises. */
bool tensor_has_views(PyObject *tensor);

/* It never raises, and an exception that is set already stays set. */
void tensor_set_grad_mode(bool is_enabled);

/* An uninitialised tensor. */
PyObject *tensor_allocate(const fusel_result *result, bool is_mps);
/* Gives a large CPU tensor that has not been written yet the memory of an earlier result, if one is no longer
 * used. `shift` gets the number of bytes by which its address has changed. */
bool tensor_recycle(PyObject *tensor, size_t bytes, int64_t *shift);
/* Lets go of those earlier results. */
bool tensor_release_storages(void);
/* Waits for PyTorch's work on the GPU, which is on another command queue than fusel's. */
bool tensor_wait_for_mps(void);
/* Tells autograd that the tensors in `out` were written to. An exception that is set already stays set. */
bool tensor_bump_versions(const frame *work);
bool tensor_bump_version(PyObject *tensor);

#endif
