/* The Direct3D 12 game. Like most, it begins a frame when its swapchain's waitable object lets it. */
#define INITGUID
#include "game.h"
#include <d3d12.h>
#include <dxgi1_4.h>

/* Its own fence only guards each buffer's commands, and would allow one frame more than the swapchain. */
enum { FRAME_LATENCY = 2, BUFFERS = 3 };

static ID3D12Device *device;
static ID3D12CommandQueue *queue;
static IDXGISwapChain3 *swapchain;
static HANDLE may_begin;
static ID3D12GraphicsCommandList *list;
static ID3D12RootSignature *signature;
static ID3D12PipelineState *pipeline;
static ID3D12Fence *fence;
static struct buffer {
    ID3D12Resource *image;
    D3D12_CPU_DESCRIPTOR_HANDLE view;
    ID3D12CommandAllocator *commands;
    uint32_t last_frame;
} buffers[BUFFERS];

static D3D12_SHADER_BYTECODE code_of(ID3DBlob *blob)
{
    return (D3D12_SHADER_BYTECODE){ID3D10Blob_GetBufferPointer(blob), ID3D10Blob_GetBufferSize(blob)};
}

static void start_shader(void)
{
    ID3DBlob *blob;
    check(D3D12SerializeRootSignature(&(D3D12_ROOT_SIGNATURE_DESC){0}, D3D_ROOT_SIGNATURE_VERSION_1, &blob, NULL),
          "describing the root signature");
    D3D12_SHADER_BYTECODE code = code_of(blob);
    check(ID3D12Device_CreateRootSignature(device, 0, code.pShaderBytecode, code.BytecodeLength,
                                           &IID_ID3D12RootSignature, (void **)&signature),
          "making the root signature");
    D3D12_GRAPHICS_PIPELINE_STATE_DESC description = {
        .pRootSignature = signature,
        .VS = code_of(compile("corner", "vs_5_0")),
        .PS = code_of(compile("shade", "ps_5_0")),
        .BlendState.RenderTarget[0].RenderTargetWriteMask = D3D12_COLOR_WRITE_ENABLE_ALL,
        .SampleMask = ~0u,
        .RasterizerState = {.FillMode = D3D12_FILL_MODE_SOLID, .CullMode = D3D12_CULL_MODE_NONE},
        .PrimitiveTopologyType = D3D12_PRIMITIVE_TOPOLOGY_TYPE_TRIANGLE,
        .NumRenderTargets = 1,
        .RTVFormats = {DXGI_FORMAT_B8G8R8A8_UNORM},
        .SampleDesc = {.Count = 1},
    };
    check(ID3D12Device_CreateGraphicsPipelineState(device, &description, &IID_ID3D12PipelineState, (void **)&pipeline),
          "making the pipeline");
}

static void start_swapchain(HWND window)
{
    DXGI_SWAP_CHAIN_DESC1 description = {
        .Width = WIDTH,
        .Height = HEIGHT,
        .Format = DXGI_FORMAT_B8G8R8A8_UNORM,
        .SampleDesc = {.Count = 1},
        .BufferUsage = DXGI_USAGE_RENDER_TARGET_OUTPUT,
        .BufferCount = BUFFERS,
        .SwapEffect = DXGI_SWAP_EFFECT_FLIP_DISCARD,
        .Flags = DXGI_SWAP_CHAIN_FLAG_FRAME_LATENCY_WAITABLE_OBJECT,
    };
    IDXGIFactory2 *factory;
    IDXGISwapChain1 *first;
    check(CreateDXGIFactory1(&IID_IDXGIFactory2, (void **)&factory), "starting DXGI");
    check(IDXGIFactory2_CreateSwapChainForHwnd(factory, (IUnknown *)queue, window, &description, NULL, NULL, &first),
          "making the swapchain");
    check(IDXGISwapChain1_QueryInterface(first, &IID_IDXGISwapChain3, (void **)&swapchain), "IDXGISwapChain3");
    check(IDXGISwapChain3_SetMaximumFrameLatency(swapchain, FRAME_LATENCY), "setting the frame latency");
    may_begin = IDXGISwapChain3_GetFrameLatencyWaitableObject(swapchain);
}

static void view_buffers(void)
{
    D3D12_DESCRIPTOR_HEAP_DESC description = {.Type = D3D12_DESCRIPTOR_HEAP_TYPE_RTV, .NumDescriptors = BUFFERS};
    ID3D12DescriptorHeap *heap;
    D3D12_CPU_DESCRIPTOR_HANDLE view;
    check(ID3D12Device_CreateDescriptorHeap(device, &description, &IID_ID3D12DescriptorHeap, (void **)&heap),
          "making the heap");
    heap->lpVtbl->GetCPUDescriptorHandleForHeapStart(heap, &view);
    for (UINT index = 0; index < BUFFERS; index++) {
        struct buffer *buffer = &buffers[index];
        check(IDXGISwapChain3_GetBuffer(swapchain, index, &IID_ID3D12Resource, (void **)&buffer->image),
              "getting the buffer");
        ID3D12Device_CreateRenderTargetView(device, buffer->image, NULL, view);
        buffer->view = view;
        view.ptr += ID3D12Device_GetDescriptorHandleIncrementSize(device, description.Type);
        check(ID3D12Device_CreateCommandAllocator(device, D3D12_COMMAND_LIST_TYPE_DIRECT, &IID_ID3D12CommandAllocator,
                                                  (void **)&buffer->commands),
              "making the allocator");
    }
}

/* What AMD's Anti-Lag 2 asks the device for. */
static void look_for_anti_lag(void)
{
    static const GUID id = {0x44085fbe, 0xe839, 0x40c5, {0xbf, 0x38, 0x0e, 0xbc, 0x5a, 0xb4, 0xd0, 0xa6}};
    void *anti_lag;
    BOOL found = SUCCEEDED(ID3D12Device_QueryInterface(device, &id, &anti_lag));
    fprintf(stderr, "game: Anti-Lag is %s\n", found ? "on offer" : "not on offer");
}

static void start(HWND window, int interval)
{
    (void)interval;
    check(D3D12CreateDevice(NULL, D3D_FEATURE_LEVEL_11_0, &IID_ID3D12Device, (void **)&device), "making the device");
    check(ID3D12Device_CreateCommandQueue(device, &(D3D12_COMMAND_QUEUE_DESC){0}, &IID_ID3D12CommandQueue,
                                          (void **)&queue),
          "making the queue");
    check(ID3D12Device_CreateFence(device, 0, 0, &IID_ID3D12Fence, (void **)&fence), "making the fence");
    start_swapchain(window);
    view_buffers();
    check(ID3D12Device_CreateCommandList(device, 0, D3D12_COMMAND_LIST_TYPE_DIRECT, buffers[0].commands, NULL,
                                         &IID_ID3D12GraphicsCommandList, (void **)&list),
          "making the list");
    check(ID3D12GraphicsCommandList_Close(list), "closing the list");
    look_for_anti_lag();
    if (setting("GAME_REFLEX"))
        start_reflex((IUnknown *)device);
    if (shader_turns)
        start_shader();
    WaitForSingleObject(may_begin, INFINITE);
}

static void transition(ID3D12Resource *image, D3D12_RESOURCE_STATES from, D3D12_RESOURCE_STATES to)
{
    D3D12_RESOURCE_BARRIER barrier = {.Transition = {image, D3D12_RESOURCE_BARRIER_ALL_SUBRESOURCES, from, to}};
    ID3D12GraphicsCommandList_ResourceBarrier(list, 1, &barrier);
}

static void record(struct buffer *buffer, uint32_t colour)
{
    float channels[] = {(colour >> 16) / 255.0f, (colour >> 8 & 255) / 255.0f, (colour & 255) / 255.0f, 1};
    check(ID3D12CommandAllocator_Reset(buffer->commands), "resetting the allocator");
    check(ID3D12GraphicsCommandList_Reset(list, buffer->commands, pipeline), "resetting the list");
    transition(buffer->image, D3D12_RESOURCE_STATE_PRESENT, D3D12_RESOURCE_STATE_RENDER_TARGET);
    if (pipeline) {
        ID3D12GraphicsCommandList_SetGraphicsRootSignature(list, signature);
        ID3D12GraphicsCommandList_RSSetViewports(list, 1, (&(D3D12_VIEWPORT){0, 0, WIDTH, HEIGHT, 0, 1}));
        ID3D12GraphicsCommandList_RSSetScissorRects(list, 1, (&(D3D12_RECT){0, 0, WIDTH, HEIGHT}));
        ID3D12GraphicsCommandList_IASetPrimitiveTopology(list, D3D_PRIMITIVE_TOPOLOGY_TRIANGLELIST);
        ID3D12GraphicsCommandList_OMSetRenderTargets(list, 1, &buffer->view, FALSE, NULL);
        ID3D12GraphicsCommandList_DrawInstanced(list, 3, 1, 0, 0);
    }
    ID3D12GraphicsCommandList_ClearRenderTargetView(list, buffer->view, channels, 0, NULL);
    transition(buffer->image, D3D12_RESOURCE_STATE_RENDER_TARGET, D3D12_RESOURCE_STATE_PRESENT);
    check(ID3D12GraphicsCommandList_Close(list), "closing the list");
}

static void draw(uint32_t frame, int interval)
{
    struct buffer *buffer = &buffers[IDXGISwapChain3_GetCurrentBackBufferIndex(swapchain)];
    mark(frame, SUBMIT_START);
    /* With no event, this blocks. */
    check(ID3D12Fence_SetEventOnCompletion(fence, buffer->last_frame, NULL), "waiting for the fence");
    record(buffer, FIRST_COLOUR + frame);
    ID3D12CommandQueue_ExecuteCommandLists(queue, 1, (ID3D12CommandList **)&list);
    mark(frame, SUBMIT_END);
    mark(frame, PRESENT_START);
    check(IDXGISwapChain3_Present(swapchain, (UINT)interval, 0), "the present");
    mark(frame, PRESENT_END);
    buffer->last_frame = frame;
    check(ID3D12CommandQueue_Signal(queue, fence, frame), "signalling the fence");
    WaitForSingleObject(may_begin, INFINITE);
}
