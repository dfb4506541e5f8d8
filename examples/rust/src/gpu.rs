//! What differs between the vendors.

pub use vendor::*;

unsafe extern "C" {
    /// The block's shared memory, from `shared.ll`.
    pub safe fn shared_floats() -> *mut [f32; 256];
}

#[cfg(target_arch = "nvptx64")]
mod vendor {
    use core::arch::nvptx;

    pub fn thread() -> [usize; 2] {
        unsafe { [nvptx::_thread_idx_x() as usize, nvptx::_thread_idx_y() as usize] }
    }

    pub fn block() -> [usize; 2] {
        unsafe { [nvptx::_block_idx_x() as usize, nvptx::_block_idx_y() as usize] }
    }

    /// Every thread of the block must come here.
    pub unsafe fn barrier() {
        unsafe { nvptx::_syncthreads() }
    }
}

#[cfg(target_arch = "amdgpu")]
mod vendor {
    use core::arch::amdgpu;
    use core::sync::atomic::{Ordering, fence};

    pub fn thread() -> [usize; 2] {
        [amdgpu::workitem_id_x() as usize, amdgpu::workitem_id_y() as usize]
    }

    pub fn block() -> [usize; 2] {
        [amdgpu::workgroup_id_x() as usize, amdgpu::workgroup_id_y() as usize]
    }

    /// Every thread of the block must come here.
    pub unsafe fn barrier() {
        // The instruction alone does not order memory.
        fence(Ordering::Release);
        amdgpu::s_barrier();
        fence(Ordering::Acquire);
    }
}
