//! What a driver's descriptions of itself mean.

#![forbid(unsafe_code)]

/// By `GL_VERSION`: fences came with OpenGL 3.2 and OpenGL ES 3.0.
pub fn has_fences(version: &str) -> bool {
    let (number, least) = match version.strip_prefix("OpenGL ES ") {
        Some(number) => (number, (3, 0)),
        None => (version, (3, 2)),
    };
    let mut parts = number
        .split(['.', ' '])
        .map(|part| part.parse::<u32>().ok());
    (parts.next().flatten().zip(parts.next().flatten())).is_some_and(|found| found >= least)
}

/// By `GL_RENDERER`: its frames may pass the Vulkan layer too.
pub fn may_use_vulkan(renderer: &str) -> bool {
    renderer.starts_with("zink") || renderer.starts_with("ANGLE")
}

/// By `GL_VERSION` and `GL_RENDERER`: Mesa's hardware drivers swap through X11's Present extension.
pub fn uses_present(version: &str, renderer: &str) -> bool {
    version.contains("Mesa") && !renderer.starts_with("llvmpipe") && renderer != "softpipe"
}

pub fn lists(extensions: &str, name: &str) -> bool {
    extensions.split(' ').any(|listed| listed == name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fences_are_known_by_the_version() {
        for version in [
            "4.5 (Core Profile) Mesa 22.3.6",
            "3.2.0 NVIDIA 550.1",
            "OpenGL ES 3.0 Mesa 25",
        ] {
            assert!(has_fences(version), "{version}");
        }
        for version in [
            "3.1 Mesa 22",
            "OpenGL ES 2.0 Mesa 22",
            "OpenGL ES-CM 1.1 Mesa 22",
            "4",
            "",
        ] {
            assert!(!has_fences(version), "{version}");
        }
    }

    #[test]
    fn an_extension_is_not_found_in_a_longer_name() {
        let extensions = "GLX_EXT_swap_control_tear GLX_MESA_swap_control ";
        assert!(lists(extensions, "GLX_MESA_swap_control"));
        assert!(!lists(extensions, "GLX_EXT_swap_control"));
    }
}
