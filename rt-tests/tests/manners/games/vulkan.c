#define VK_USE_PLATFORM_XLIB_KHR
#include "drawing.h"
#include <stdio.h>
#include <stdlib.h>
#include <vulkan/vulkan.h>

#define MUST(call) ((call) >= VK_SUCCESS ? (void)0 : (fputs("failed: " #call "\n", stderr), abort()))

// Each thread has a connection and a device of its own, whose locks it may take with it when it is ended.
static _Thread_local Display *display;
static _Thread_local VkDevice device;
static VkInstance instance;
static VkPhysicalDevice gpu;

struct window {
    Display *display;
    Window id;
    VkDevice device;
    VkSurfaceKHR surface;
    VkSwapchainKHR swapchain;
    VkSemaphore acquired;
};

void connect_display(void) {
    XInitThreads();
    const char *extensions[] = {"VK_KHR_surface", "VK_KHR_xlib_surface"};
    VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .enabledExtensionCount = 2, .ppEnabledExtensionNames = extensions};
    MUST(vkCreateInstance(&info, NULL, &instance));
    MUST(vkEnumeratePhysicalDevices(instance, &(uint32_t){1}, &gpu));
}

static void make_device(void) {
    VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue,
                               .enabledExtensionCount = 1, .ppEnabledExtensionNames = &(const char *){"VK_KHR_swapchain"}};
    MUST(vkCreateDevice(gpu, &info, NULL, &device));
}

struct window *open_window(void) {
    if (!display) display = XOpenDisplay(NULL), make_device();
    struct window *window = malloc(sizeof *window);
    *window = (struct window){.display = display, .device = device};
    window->id = XCreateSimpleWindow(display, DefaultRootWindow(display), 0, 0, 32, 32, 0, 0, 0);
    XMapWindow(display, window->id);
    VkXlibSurfaceCreateInfoKHR surface = {.sType = VK_STRUCTURE_TYPE_XLIB_SURFACE_CREATE_INFO_KHR, .dpy = display, .window = window->id};
    MUST(vkCreateXlibSurfaceKHR(instance, &surface, NULL, &window->surface));
    VkSwapchainCreateInfoKHR swapchain = {
        .sType = VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR, .surface = window->surface, .minImageCount = 3,
        .imageFormat = VK_FORMAT_B8G8R8A8_UNORM, .imageExtent = {32, 32}, .imageArrayLayers = 1,
        .imageUsage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT, .preTransform = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
        .compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR, .presentMode = VK_PRESENT_MODE_IMMEDIATE_KHR};
    MUST(vkCreateSwapchainKHR(device, &swapchain, NULL, &window->swapchain));
    MUST(vkCreateSemaphore(device, &(VkSemaphoreCreateInfo){.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO}, NULL, &window->acquired));
    return window;
}

void draw(struct window *window) {
    uint32_t image;
    VkQueue queue;
    vkGetDeviceQueue(window->device, 0, 0, &queue);
    MUST(vkAcquireNextImageKHR(window->device, window->swapchain, UINT64_MAX, window->acquired, VK_NULL_HANDLE, &image));
    VkPresentInfoKHR info = {.sType = VK_STRUCTURE_TYPE_PRESENT_INFO_KHR, .waitSemaphoreCount = 1, .pWaitSemaphores = &window->acquired,
                             .swapchainCount = 1, .pSwapchains = &window->swapchain, .pImageIndices = &image};
    MUST(vkQueuePresentKHR(queue, &info));
}

void put_down(struct window *window) { (void)window; }

void close_window(struct window *window) {
    MUST(vkDeviceWaitIdle(window->device));
    vkDestroySemaphore(window->device, window->acquired, NULL);
    vkDestroySwapchainKHR(window->device, window->swapchain, NULL);
    vkDestroySurfaceKHR(instance, window->surface, NULL);
    XDestroyWindow(window->display, window->id);
    free(window);
}
